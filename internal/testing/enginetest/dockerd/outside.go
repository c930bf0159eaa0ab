package dockerd

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
)

// UplinkAddress is the address of an engine's host on the link to its [Outside].
const UplinkAddress = "192.168.77.2"

const routerAddress = "192.168.77.1"

// An Outside stands for every machine but an engine's host. It is a network namespace
// at the end of that host's default route. It has no route to the engine's containers.
type Outside struct{ holder *holder }

// NewOutside connects the engine to hosts with these IPv4 addresses. It can be called once. The caller must Close the result.
func (e *Engine) NewOutside(addresses ...string) (*Outside, error) {
	cmd := exec.Command("unshare", "--net", "sh", "-c", "echo ready; exec cat")
	cmd.Env = environment()
	cmd.SysProcAttr = ownProcessGroup()
	lifeline, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	o := &Outside{&holder{cmd: cmd, lifeline: lifeline}}
	// Until it says so, the process is in the machine's own network.
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		o.Close()
		return nil, fmt.Errorf("make a network namespace: %w", err)
	}

	steps := []*exec.Cmd{
		e.NetworkCommand("ip", "link", "add", "uplink", "type", "veth", "peer", "name", "downlink", "netns", strconv.Itoa(cmd.Process.Pid)),
		e.NetworkCommand("ip", "address", "add", UplinkAddress+"/24", "dev", "uplink"),
		e.NetworkCommand("ip", "link", "set", "uplink", "up"),
		o.ip("address", "add", routerAddress+"/24", "dev", "downlink"),
		o.ip("link", "set", "downlink", "up"),
		o.ip("link", "set", "lo", "up"),
		e.NetworkCommand("ip", "route", "add", "default", "via", routerAddress),
	}
	for _, address := range addresses {
		steps = append(steps, o.ip("address", "add", address+"/32", "dev", "lo"))
	}
	for _, step := range steps {
		if err := run(step); err != nil {
			o.Close()
			return nil, err
		}
	}
	return o, nil
}

func (o *Outside) namespace() string { return fmt.Sprintf("/proc/%d/ns/net", o.holder.cmd.Process.Pid) }

func (o *Outside) ip(args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--net=" + o.namespace(), "--", "ip"}, args...)...)
}

// Listen opens a TCP address of the hosts.
func (o *Outside) Listen(address string) (listener net.Listener, err error) {
	err = inNetwork(o.namespace(), func() (err error) {
		listener, err = net.Listen("tcp4", address)
		return err
	})
	return listener, err
}

// ListenUDP is Listen for UDP, as a name server needs.
func (o *Outside) ListenUDP(address string) (conn net.PacketConn, err error) {
	err = inNetwork(o.namespace(), func() (err error) {
		conn, err = net.ListenPacket("udp4", address)
		return err
	})
	return conn, err
}

// Close lets the namespace go with its last socket.
func (o *Outside) Close() { o.holder.end() }
