// Each does the same work as its namesake in ../sockets.cpp, on loopback. Change them together.

package main

import (
	"io"
	"net"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connect() int {
	n := scaled(5_000)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	fan(2, func(side int) {
		one := make([]byte, 1)
		for range n {
			if side == 0 {
				must(listener.Accept()).Close()
			} else {
				conn := must(net.Dial("tcp", address))
				_, err := conn.Read(one)
				check(err == io.EOF)
				conn.Close()
			}
		}
	})
	return n
}

func bulk() int {
	n := scaled(20_000)
	const block = 65536
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	out := must(net.Dial("tcp", listener.Addr().String()))
	go func() {
		defer out.Close()
		data := make([]byte, block)
		for range n {
			must(out.Write(data))
		}
	}()
	in := must(listener.Accept())
	buffer := make([]byte, block)
	total := 0
	for {
		size, err := in.Read(buffer)
		if err != nil {
			break
		}
		total += size
	}
	check(total == n*block)
	return n
}

func udp() int {
	n := scaled(30_000)
	server := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	client := must(net.Dial("udp", server.LocalAddr().String()))
	fan(2, func(side int) {
		message := make([]byte, 64)
		for range n {
			if side == 0 {
				_, from, err := server.ReadFromUDPAddrPort(message)
				check(err == nil)
				must(server.WriteToUDPAddrPort(message, from))
			} else {
				must(client.Write(message))
				check(must(client.Read(message)) == len(message))
			}
		}
	})
	return n
}

var socketOperations = map[string]workload{
	"connect": timed(connect),
	"bulk":    timed(bulk),
	"udp":     timed(udp),
}
