package process

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A tree is a program and its descendants, which all join its job object.
type tree struct {
	job    windows.Handle
	leader *os.Process
}

func startTree(command *exec.Cmd) (*tree, error) {
	job, err := newJob()
	if err != nil {
		return nil, err
	}

	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := command.Start(); err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}

	// This fails for a program that has already ended.
	_ = command.Process.WithHandle(func(handle uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	return &tree{job: job, leader: command.Process}, nil
}

// newJob returns a job whose members are killed when it is closed, or when we exit.
func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}

	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	return job, nil
}

// track has nothing to note, since the job knows its members.
func (*tree) track() {}

func (t *tree) stop() {
	_ = windows.CloseHandle(t.job)
	_ = t.leader.Kill() // in case it did not join the job
}
