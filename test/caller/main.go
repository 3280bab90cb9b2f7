// Command caller asks one URL ten times a second, each time over a new connection, and prints a line for each outcome.
package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"
)

func main() {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	for sent := range time.Tick(100 * time.Millisecond) {
		go func() {
			answer, err := client.Get(os.Args[1])
			if err == nil {
				if err = answer.Body.Close(); answer.StatusCode != http.StatusOK {
					err = errors.New(answer.Status)
				}
			}
			if err != nil {
				fmt.Println(sent.Format("15:04:05.0"), err)
			} else {
				fmt.Println("ok")
			}
		}()
	}
}
