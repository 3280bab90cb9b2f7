// Package handlers goes once pinning calls the drivers.
package handlers

import "pinion/pkg/kubernetes/engine/driver"

type Engine = driver.Location
