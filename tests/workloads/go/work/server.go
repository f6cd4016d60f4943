package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
)

//go:noinline
func serve(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, r.URL.Path)
}

// runHTTP asks its own server for /cart in one request of four, and for /item in the others.
func runHTTP(requests int) {
	const clients = 8
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	server := http.Server{Handler: http.HandlerFunc(serve)}
	go func() { _ = server.Serve(listener) }()

	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var carts, items int64
	inGoroutines(clients, func(first int) {
		for i := first; i < requests; i += clients {
			path, count := "/item", &items
			if i%4 == 0 {
				path, count = "/cart", &carts
			}
			response, err := client.Get("http://" + listener.Addr().String() + path)
			check(err)
			body, err := io.ReadAll(response.Body)
			check(err)
			check(response.Body.Close())
			if string(body) == path+"\n" {
				atomic.AddInt64(count, 1)
			}
		}
	})
	check(server.Close())
	fmt.Printf("requests=%d cart=%d item=%d\n", carts+items, carts, items)
}
