package agent

// Where our files are in a guest. FreeBSD and Debian may empty /tmp at boot.
const (
	Dir  = "/var/tmp/slowsince"
	Path = Dir + "/agent"
)
