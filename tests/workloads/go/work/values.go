package main

// Functions with every kind of name, argument and result.

import (
	"errors"
	"fmt"

	lib "readlat.test/go/work/lib.v2"
)

type Point struct {
	X, Y int32
}

type Order struct {
	ID    uint16
	Price float64
	Item  string
	At    Point
}

type Server struct {
	Name string
	Hits int
}

// Inner's method is promoted to Outer, by a wrapper that ends in a jump.
type Inner struct{ count int }

type Outer struct {
	label string
	*Inner
}

type Box[T any] struct{ content T }

//go:noinline
func (s *Server) Get(key string, limit int) int {
	s.Hits++
	return len(key) + limit
}

//go:noinline
func (p Point) Sum(extra int) int { return int(p.X+p.Y) + extra }

//go:noinline
func (i *Inner) Count() int { return i.count }

//go:noinline
func (b *Box[T]) Put(content T, n int) int {
	b.content = content
	return n
}

//go:noinline
func integers(a int8, b uint16, c int32, d int64, e bool) int32 {
	if e {
		return int32(a) + int32(b) + c + int32(d)
	}
	return 0
}

//go:noinline
func greet(name string, times int) string { return name[:times] }

//go:noinline
func place(order Order, count int) (int, error) {
	if count < 0 {
		return 0, errors.New(order.Item)
	}
	return int(order.ID) + int(order.At.Y) + count, nil
}

//go:noinline
func verify(number int) error {
	if number%2 == 1 {
		return errors.New("odd")
	}
	return nil
}

//go:noinline
func total(numbers []int, start int) int {
	for _, number := range numbers {
		start += number
	}
	return start
}

//go:noinline
func scale(factor float64, n int) (float64, int) { return factor * float64(n), n }

// An array of several elements is passed on the stack.
//
//go:noinline
func arrays(flag int8, pair [2]int16, n int, last [2]int64) [2]int {
	return [2]int{int(flag) + int(pair[1]), n + int(last[0])}
}

// The string fits in the registers of arm64, but not in those of x86-64, where `last` takes the
// register that is left.
//
//go:noinline
func many(a, b, c, d, e, f, g, h int, text string, last int) int {
	return a + b + c + d + e + f + g + h + len(text) + last
}

//go:noinline
func blanks(_ int, kept int, _ string, last int) int { return kept + last }

//go:noinline
func unnamed(int, string) int { return 7 }

//go:noinline
func (*Server) Anonymous(n int) int { return n + 1 }

//go:noinline
func boxed(value any, none struct{}, table map[string]int, n int) int {
	if value == nil {
		return 0
	}
	return len(table) + n
}

//go:noinline
func escapes(n int, after int) *int {
	n += after
	return &n
}

//go:noinline
func Pick[T any](items []T, index int) T { return items[index] }

// The names of these three would mean parts of a function in C.
//
//go:noinline
func cold() int { return 1 }

//go:noinline
func part() int { return 2 }

//go:noinline
func (p Point) clone() Point { return p }

var offset = 1

// inlined has no code of its own.
func inlined(n int) int { return n*n + offset }

// sometimes has, because it is also called through a variable.
func sometimes(n int) int { return n*3 + offset }

var (
	indirect                                = sometimes
	summer   interface{ Sum(int) int }      = &Point{1, 2}
	counter  interface{ Count() int }       = &Outer{"outer", &Inner{4}}
	putter   interface{ Put(int, int) int } = &Box[int]{}
	closure  func(int) int
)

func runValues(rounds int) {
	server := &Server{Name: "shop"}
	sum := 0
	closure = func(n int) int { return n + server.Hits }
	for i := 0; i < rounds; i++ {
		placed, _ := place(Order{7, 2.5, "tea", Point{3, -4}}, 9)
		_, scaled := scale(1.5, 6)
		sum += server.Get("colour", 10) + server.Anonymous(11) + placed + scaled
		sum += Point{1, 2}.Sum(3) + summer.Sum(4) + counter.Count()
		sum += int(integers(-1, 2, -3, 4, true)) + len(greet("gopher", 2)) + total([]int{1, 2, 3}, 5)
		sum += arrays(1, [2]int16{2, 3}, 4, [2]int64{5, 6})[1] + many(1, 2, 3, 4, 5, 6, 7, 8, "nine", 10)
		sum += blanks(1, 2, "three", 4) + unnamed(1, "two") + boxed(server, struct{}{}, nil, 8)
		sum += *escapes(1, 2) + Pick([]int{1, 2}, 1) + len(Pick([]string{"a", "b", "c"}, 2))
		sum += (&Box[string]{}).Put("gift", 5) + putter.Put(1, 6)
		sum += cold() + part() + int(Point{1, 2}.clone().X) + lib.Twice(2)
		if verify(i) != nil {
			sum++
		}
		sum += inlined(i) + sometimes(i) + indirect(i) + closure(i)
	}
	fmt.Printf("rounds=%d checksum=%d\n", rounds, sum)
}
