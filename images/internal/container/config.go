package container

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/images/internal/container/layers"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/secret"
)

const (
	entrypointPath = toolsDir + "/entrypoint"
	// dockersPath is the PATH of an image that sets none.
	dockersPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// contents is what is needed of an image's files after its disk is made. It is kept in the cache entry.
type contents struct {
	HasShell      bool
	Passwd, Group string
	Scripts       map[string]string // as in image.Config
}

func (s source) contents(tree *layers.Tree) contents {
	c := contents{HasShell: tree.IsProgram("/bin/sh"), Scripts: map[string]string{},
		Passwd: string(tree.Start("/etc/passwd")), Group: string(tree.Start("/etc/group"))}
	folders := strings.Split(cmp.Or(image.Variables(s.env())["PATH"], dockersPath), ":")
	for _, word := range strings.Fields(strings.Join(s.config.Config.Entrypoint, " ")) {
		places := []string{word}
		if !path.IsAbs(word) {
			places = nil
			for _, folder := range append(folders, s.workDir()) {
				places = append(places, path.Join(folder, word))
			}
		}
		for _, place := range places {
			if text := tree.Start(place); text != nil {
				if bytes.HasPrefix(text, []byte("#!")) || strings.HasSuffix(word, ".sh") {
					c.Scripts[word] = fmt.Sprintf("%x", sha256.Sum256(text))
				}
				break
			}
		}
	}
	return c
}

// entrypointScript stands for "docker run IMAGE".
func (s source) entrypointScript() []byte {
	c := s.config.Config
	return fmt.Appendf(nil, "#!%s\n[ $# -gt 0 ] || set -- %s\nexec %s \"$@\"\n",
		spareShell, process.Quote(c.Cmd...), process.Quote(c.Entrypoint...))
}

// configure has an image's commands run as a container engine would run them, but for the entry point.
func (s source) configure(img *bootable.Image, spec image.Spec, c contents) error {
	user := cmp.Or(spec.User, s.config.Config.User)
	a, err := lookUp(user, c.Passwd, c.Group)
	if err != nil {
		return err
	}
	img.WorkDir = s.workDir()
	img.Env = slices.Concat([]string{"HOME=" + a.home, "USER=" + a.name, "LOGNAME=" + a.name}, s.env(), []string{
		image.UserVariable + "=" + a.uid + ":" + a.gid, image.GroupsVariable + "=" + strings.Join(a.groups, ","),
		image.EntrypointVariable + "=" + entrypointPath})
	if !c.HasShell {
		// Without SHELL, bash looks the user up, and a static program would load the image's libraries for that.
		img.Shell, img.Env = spareShell, append(img.Env, "SHELL="+spareShell)
	}
	config := &image.Config{Cmd: s.config.Config.Cmd, WorkDir: s.workDir(), Env: image.Variables(s.env())}
	for name, value := range config.Env {
		config.Env[name] = secret.Variable(name, value)
	}
	if !spec.IgnoreEntrypoint {
		config.Entrypoint, config.Scripts = s.config.Config.Entrypoint, c.Scripts
	}
	if a.uid != "0" || a.gid != "0" { // runs that timed it as root cannot go on as another user
		config.User = user
		img.Provenance.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(img.Provenance.Digest+a.uid+":"+a.gid)))
	}
	img.Provenance.Config = config
	return nil
}

// env returns those of the image's variables that a process can be given.
func (s source) env() []string {
	return slices.DeleteFunc(slices.Clone(s.config.Config.Env), func(pair string) bool {
		return strings.Index(pair, "=") < 1 || strings.ContainsRune(pair, 0)
	})
}

func (s source) workDir() string { return path.Join("/", s.config.Config.WorkingDir) }
