package faketart

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Tools that a guest borrows from the host. Those that find processes by name are left out: they would find the host's.
const (
	sharedTools = `[ awk base64 basename cat chmod cksum cmp cp cut date dd df diff dirname du echo env expr false find
		grep gunzip gzip head id kill ln ls mkdir mkfifo mktemp mv nice nohup od perl printenv printf ps pwd readlink rm rmdir
		sed seq shasum sleep sort stat tail tar tee test touch tr true uniq wc xargs yes`
	linuxTools = `flock free getconf realpath setsid sha256sum stdbuf tac timeout top`
)

// gnuOnly holds, for a tool, a case pattern of the arguments that its macOS namesake refuses or cannot find.
var gnuOnly = map[string]string{
	"awk": "/proc/*", "base64": "-w*", "cat": "--?*|/proc/*", "chmod": "--?*", "cp": "--?*|-T|-t|-u", "cut": "--?*|/proc/*",
	"date": "--?*|-d*", "df": "--?*|-B*", "du": "--?*|-b", "find": "-printf|/proc*", "grep": "-P|-[a-z]P|/proc/*",
	"head": "-[0-9]*[a-zA-Z]|/proc/*", "ln": "--?*|-T|-r", "ls": "/proc*", "mkdir": "--?*", "mv": "--?*|-T|-t",
	"ps": "--?*", "readlink": "--?*|-e|-m|/proc/*", "rm": "--?*", "sed": "--?*|-z|/proc/*", "stat": "--?*|-c*",
	"tail": "--pid*|--follow*|--retry|--sleep*|-s*|/proc/*", "touch": "--?*", "wc": "--?*",
}

// In these scripts, REAL stands for the host's tool of the same name and BASH for its bash. A login shell must not
// read the host's profile, which would replace the guest's PATH.
var sharedScripts = map[string]string{
	"bash":     `exec BASH --noprofile --norc "$@"`,
	"sync":     `:`,
	"whoami":   `echo admin`,
	"hostname": `echo guest`,
	"shutdown": `kill -TERM "$FAKETART_MACHINE"`,
	"sudo": `while :; do case $1 in -*) shift ;; *) break ;; esac; done
case $1 in /bin/* | /sbin/* | /usr/bin/* | /usr/sbin/*) tool=${1##*/}; shift; set -- "$tool" "$@" ;; esac
exec env "$@"`,
	"curl": `for arg; do case $arg in
http*://127.0.0.1[:/]* | http*://localhost[:/]*) ;;
http*://*) echo "curl: (6) Could not resolve host" >&2; exit 6 ;;
esac; done
exec REAL "$@"`,
}

var linuxScripts = map[string]string{
	"sh":    `exec /bin/sh "$@"`,
	"uname": uname("Linux", "6.8.0", "aarch64"),
	"nproc": `echo "$FAKETART_CPUS"`,
}

var macScripts = map[string]string{
	"sh": `exec BASH --posix --noprofile "$@"`,
	"zsh": `case $1 in -l* | --login) export BASH_ENV="$HOME/.zprofile" ;; esac
exec BASH --noprofile --norc "$@"`,
	"uname":   uname("Darwin", "24.4.0", "arm64"),
	"sw_vers": `echo 15.4`,
	"sysctl": `for key; do
case $key in
-n) bare=1; continue ;;
hw.memsize) value=$FAKETART_MEMORY ;;
hw.ncpu | hw.logicalcpu | hw.physicalcpu | hw.activecpu) value=$FAKETART_CPUS ;;
hw.pagesize | vm.pagesize) value=16384 ;;
vm.loadavg) value='{ 1.52 1.31 1.20 }' ;;
kern.ostype) value=Darwin ;;
*) echo "sysctl: unknown oid '$key'" >&2; exit 1 ;;
esac
if [ "$bare" ]; then echo "$value"; else echo "$key: $value"; fi
done`,
	"vm_stat": `part=$((FAKETART_MEMORY / 16384 / 16))
echo 'Mach Virtual Memory Statistics: (page size of 16384 bytes)'
printf '%-30s %14d.\n' 'Pages free:' $((part * 5)) 'Pages active:' $((part * 4)) 'Pages inactive:' $((part * 3)) \
'Pages speculative:' $part 'Pages throttled:' 0 'Pages wired down:' $((part * 2)) 'Pages purgeable:' 0 \
'"Translation faults":' 9120345 'File-backed pages:' $((part * 4)) 'Anonymous pages:' $((part * 4)) \
'Pages stored in compressor:' $((part * 2)) 'Pages occupied by compressor:' $part 'Swapins:' 0 'Swapouts:' 0`,
	// The first sample of top has nothing to compare with, so its CPU figures differ from the rest.
	"top": `while getopts l:n:s:o:FRS option; do case $option in l) left=$OPTARG ;; \?) exit 1 ;; esac; done
cpu='3.12% user, 9.37% sys, 87.51% idle' part=$((FAKETART_MEMORY / 1048576 / 16))
while [ "${left:?top needs -l without a terminal}" -gt 0 ]; do
printf '%s\n' 'Processes: 412 total, 2 running, 410 sleeping, 1630 threads ' "$(date '+%Y/%m/%d %H:%M:%S')" \
'Load Avg: 1.52, 1.31, 1.20 ' "CPU usage: $cpu " \
"PhysMem: $((part * 11))M used ($((part * 2))M wired, ${part}M compressor), $((part * 5))M unused." ''
cpu='20.0% user, 5.0% sys, 75.0% idle' left=$((left - 1))
done`,
}

func uname(system, release, machine string) string {
	return fmt.Sprintf(`case $* in
'' | -s) echo %s ;;
-r) echo %s ;;
-m) echo %s ;;
-sm | -ms | '-s -m' | '-m -s') echo %[1]s %[3]s ;;
*) echo %[1]s guest %[2]s %[3]s ;;
esac`, system, release, machine)
}

// tools is the only folder on a guest's PATH.
func (h Host) tools(system OS) string { return h.path("tools", string(system)) }

func (h Host) installTools(system OS) error {
	bash, err := exec.LookPath("bash")
	if err != nil {
		return err
	}
	scripts := maps.Clone(sharedScripts)
	borrowed := sharedTools
	if system == Linux {
		maps.Copy(scripts, linuxScripts)
		borrowed += " " + linuxTools
	} else {
		maps.Copy(scripts, macScripts)
		for name, pattern := range gnuOnly {
			scripts[name] = fmt.Sprintf(`for arg; do case $arg in %s) echo "%s: $arg: not on macOS" >&2; exit 1 ;; esac; done
exec REAL "$@"`, pattern, name)
		}
	}
	for name, script := range scripts {
		path, _ := exec.LookPath(name) // a script that needs an absent tool fails when it is run
		script = strings.NewReplacer("REAL", "'"+path+"'", "BASH ", "'"+bash+"' ").Replace(script)
		err = errors.Join(err, WriteProgram(filepath.Join(h.tools(system), name), "#!/bin/sh\n"+script+"\n"))
	}
	for name := range strings.FieldsSeq(borrowed) {
		if path, absent := exec.LookPath(name); absent == nil && scripts[name] == "" {
			err = errors.Join(err, os.Symlink(path, filepath.Join(h.tools(system), name)))
		}
	}
	return err
}
