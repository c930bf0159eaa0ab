package docker

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/internal/backend/hostpath"
)

var (
	deviceSyntax = regexp.MustCompile(`^(/[^:,]+)(?::(/[^:,]+))?(?::([rwm]{1,3}))?$`)
	gpuSyntax    = regexp.MustCompile(`^(\d+(:\d+)?|(GPU|MIG)-[\w/-]+)$`)
)

// A devicePool is a list of device groups, of which each worker gets one.
type devicePool struct {
	key    string
	groups []deviceGroup
}

// A deviceGroup is the devices or GPUs of one entry in docker.device_pool or docker.gpus.
type deviceGroup struct {
	names   []string // what identifies them across profiles
	devices []container.DeviceMapping
	gpus    []container.DeviceRequest
}

func (p *problems) device(key, text string) container.DeviceMapping {
	parts := deviceSyntax.FindStringSubmatch(text)
	if parts == nil {
		p.refuse(key, text, "use HOST[:WORKER][:rwm] with absolute paths, such as /dev/kvm")
		return container.DeviceMapping{}
	}
	onHost := path.Clean(parts[1])
	device := container.DeviceMapping{PathOnHost: onHost, PathInContainer: cmp.Or(parts[2], onHost), CgroupPermissions: cmp.Or(parts[3], "rwm")}
	p.refuseIf(hostpath.Within("/dev", device.PathOnHost), key, text, "that includes every device of the host, even its disks: name only the devices that jobs need")
	return device
}

func (p *problems) devicePools(opts Options) []devicePool {
	devices := devicePool{key: "docker.device_pool"}
	gpus := devicePool{key: "docker.gpus"}
	for _, entry := range opts.DevicePool {
		var l deviceGroup
		for text := range strings.SplitSeq(entry, ",") {
			device := p.device(devices.key, strings.TrimSpace(text))
			l.names = append(l.names, device.PathOnHost)
			l.devices = append(l.devices, device)
		}
		devices.groups = append(devices.groups, l)
	}
	for _, entry := range opts.GPUs {
		var l deviceGroup
		request := container.DeviceRequest{Driver: "nvidia", Capabilities: [][]string{{"gpu"}}}
		for id := range strings.SplitSeq(entry, ",") {
			id = strings.TrimSpace(id)
			p.refuseIf(!gpuSyntax.MatchString(id), gpus.key, id, "use an index or a UUID from `nvidia-smi -L`")
			l.names = append(l.names, "gpu:"+id)
			request.DeviceIDs = append(request.DeviceIDs, id)
		}
		l.gpus = []container.DeviceRequest{request}
		gpus.groups = append(gpus.groups, l)
	}
	return slices.DeleteFunc([]devicePool{devices, gpus}, func(p devicePool) bool { return len(p.groups) == 0 })
}

// firstFree returns the first group that has no device in use.
func (p devicePool) firstFree(taken map[string]bool) (deviceGroup, bool) {
	for _, l := range p.groups {
		if !slices.ContainsFunc(l.names, func(name string) bool { return taken[name] }) {
			return l, true
		}
	}
	return deviceGroup{}, false
}
