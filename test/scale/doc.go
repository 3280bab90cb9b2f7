// Package scale holds the benchmarks that need a large cluster. They run etcd and kube-apiserver on the loopback
// interface, with no kubelet and no controller, and need neither root nor the lab:
//
//	go test -tags bench -run '^$' -bench . -benchtime 1x ./test/scale
package scale
