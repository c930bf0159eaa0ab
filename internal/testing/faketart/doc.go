// Package faketart is a stand-in for the tart program, for tests on machines that are not Macs. It keeps real state
// under TART_HOME, runs real processes, and has Tart's flags, exit codes, messages and traps. Tests install it with
// package faketarttest. It works on Linux only, and needs bash.
//
// A guest is a folder and a tree of processes below "tart run". It is not a sandbox: a guest command runs on the host
// as the caller, and must keep to $HOME and $TMPDIR, which lie in the VM's folder. Its PATH holds only tools that
// stock macOS or Ubuntu has, and its curl reaches only loopback.
//
// It differs from Tart in these ways: a suspend keeps the guest's files but ends its processes; a --dir share is not
// mounted; "exec -t" merges the output streams but makes no terminal; and prune and login are absent.
package faketart
