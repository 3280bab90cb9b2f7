// Package ansible tests the collection through the ansible-playbook on PATH. The tests contact no host and need
// no root:
//
//	go test -tags ansible ./test/ansible
package ansible
