package process

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A tree is a program and its descendants: the processes in its session, and in
// any session that one of them is seen to have started. A daemon whose parent
// has already exited is not among them.
type tree struct {
	leader int

	mu       sync.Mutex
	sessions []int // beside the leader's
}

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// track notes the sessions that descendants have started, while their parents still show it.
func (t *tree) track() { t.members() }

// signal sends sig to the tree, and reports whether any of it is running.
func (t *tree) signal(sig syscall.Signal) bool {
	members, ok := t.members()
	if !ok {
		return syscall.Kill(-t.leader, sig) == nil
	}

	// A signal to a group also reaches a process that was started since the listing.
	var signalled []int
	for _, member := range members {
		if !slices.Contains(signalled, member.group) {
			_ = syscall.Kill(-member.group, sig) // it may just have ended
			signalled = append(signalled, member.group)
		}
	}
	return len(members) > 0
}

// members returns the tree's running processes. It fails if there is no /proc.
func (t *tree) members() (members []status, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()

	pids := listProcesses()
	if len(pids) == 0 {
		return nil, false
	}

	// Most programs leave nothing behind, and this is far cheaper than reading every status.
	anyLeft := slices.ContainsFunc(pids, func(pid int) bool {
		session, err := unix.Getsid(pid)
		return err == nil && t.hasSession(session)
	})
	if !anyLeft {
		return nil, true
	}

	running := map[int]status{}
	for _, pid := range pids {
		if s, ok := readStatus(pid); ok {
			running[pid] = s
		}
	}
	t.addSessions(running)

	for _, s := range running {
		if t.hasSession(s.session) {
			members = append(members, s)
		}
	}
	return members, true
}

func (t *tree) hasSession(session int) bool {
	return session == t.leader || slices.Contains(t.sessions, session)
}

// addSessions adds the session of each process whose parent is in the tree.
func (t *tree) addSessions(running map[int]status) {
	for added := true; added; {
		added = false
		for _, s := range running {
			if t.hasSession(running[s.parent].session) && !t.hasSession(s.session) {
				t.sessions = append(t.sessions, s.session)
				added = true
			}
		}
	}
}

func listProcesses() (pids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()

	names, _ := dir.Readdirnames(0) // those before an error will do
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// A status holds the ids that relate a process to others.
type status struct{ parent, group, session int }

// readStatus fails for a process that has ended, even if it is not yet reaped.
func readStatus(pid int) (s status, ok bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return status{}, false
	}

	// The line is "pid (name) state parent group session …", and a name may hold anything.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) < 4 || fields[0] == "Z" {
		return status{}, false
	}
	s.parent, _ = strconv.Atoi(fields[1])
	s.group, _ = strconv.Atoi(fields[2])
	s.session, _ = strconv.Atoi(fields[3])
	return s, s.group > 1 // as targets of a signal, 0 and 1 would mean other processes
}
