package settings

// Care holds what the control planes and the hosts of etcd do by themselves.
type Care struct {
	RenewCertificates bool   `json:"auto_renew_certificates,omitzero" to:"-" doc:"Each control plane and host of etcd renews its certificates once they have 90 days left. Unset, it is on in a new cluster, and a running one stays as it is."`
	RenewalCalendar   string `json:"auto_renew_certificates_systemd_calendar,omitzero" to:"-" doc:"When it looks, as systemd's OnCalendar. Unset, it is Mon *-*-* 03:00:00."`
	BackupSchedule    string `json:"backup_schedule,omitzero" to:"-" doc:"When each host of etcd saves a snapshot in /var/backups/pinion, as systemd's OnCalendar, such as daily."`
	BackupKeep        *int   `json:"backup_keep,omitzero" to:"-" min:"1" doc:"How many of those it keeps. Unset, it is 7."`
}

func (h *Host) validateCare() {
	if !h.ControlPlane && !h.Etcd {
		h.Care = Care{}
	}
	if h.IsSet("auto_renew_certificates") && !h.RenewCertificates {
		h.RenewalCalendar = ""
	}
}
