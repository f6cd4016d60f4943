module readlat.test/go

go 1.19
