package settings

import (
	"regexp"

	"pinion/pkg/base/decode"
)

// Clock holds how a host keeps its time.
type Clock struct {
	NTPEnabled bool `json:"ntp_enabled,omitzero" to:"-" doc:"Keep the clock by NTP, with the host's own daemon or else chrony. It is refused where ptp4l or phc2sys keeps it."`

	NTPManagesConfig bool     `json:"ntp_manage_config,omitzero" to:"-" when:"ntp_enabled" doc:"Give that daemon ntp_servers, in place of its own config."`
	NTPServers       []string `json:"ntp_servers,omitzero" to:"-" when:"ntp_enabled" doc:"Its servers, each with any options, such as ntp.example.com iburst. Unset, they are four of pool.ntp.org."`
	NTPAlwaysSteps   bool     `json:"ntp_tinker_panic,omitzero" to:"-" when:"ntp_enabled" doc:"With ntp_manage_config, step a clock that is far off at any time, and not only at the start."`
	NTPTimezone      string   `json:"ntp_timezone,omitzero" to:"-" when:"ntp_enabled" doc:"The host's time zone, such as Etc/UTC."`
}

var (
	timeServer = regexp.MustCompile(`^[\w.:-]+( +[\w.-]+)*$`)
	timeZone   = regexp.MustCompile(`^([\w+-]+(/[\w+-]+)*)?$`)
)

func (c *Clock) validateClock(r *report) {
	for _, server := range c.NTPServers {
		if !timeServer.MatchString(server) {
			r.stop("ntp_servers", decode.Show(server, false)+" is not a server with its options", "write it like ntp.example.com iburst, one to an item")
		}
	}
	if !timeZone.MatchString(c.NTPTimezone) {
		r.stop("ntp_timezone", decode.Show(c.NTPTimezone, false)+" is not a time zone", "write it like Etc/UTC")
	}
	switch {
	case !c.NTPManagesConfig && c.NTPServers != nil:
		r.ignore("ntp_servers", "ntp_manage_config is false")
	case c.NTPManagesConfig && c.NTPServers == nil:
		c.NTPServers = []string{"0.pool.ntp.org iburst", "1.pool.ntp.org iburst", "2.pool.ntp.org iburst", "3.pool.ntp.org iburst"}
	}
}
