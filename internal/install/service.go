package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Service is a program that the system starts at login and after a crash. To
// replace one, call Stop, apply the changes that Install returns, and call Start.
type Service struct {
	Command []string // the program and its arguments

	definition, envFile file
	stop, start         [][]string // commands of the service manager, in order
	busyStatus          int        // if not 0, a start command that exits with it is tried again
}

// A file is a path and what should be there. Nil content is no file.
type file struct {
	path    string
	content []byte
}

// Service describes a worker's command as a systemd user unit, a launchd agent
// or a Windows task. Dir is miniclaw's home.
func (m Machine) Service(name string, argv []string, dir string) Service {
	open, private := m.workerEnv()
	envFile := file{path: filepath.Join(dir, name+".env")}
	if len(private) > 0 {
		envFile.content = []byte(strings.Join(private, "\n") + "\n")
		argv = slices.Concat(argv, []string{"--" + EnvFileFlag, envFile.path})
	}

	var s Service
	switch m.OS {
	case "darwin":
		s = m.launchdAgent(name, argv, open)
	case "windows":
		s = m.windowsTask(name, argv)
	default:
		s = m.systemdUnit(name, argv, open)
	}
	s.Command = argv
	s.envFile = envFile
	return s
}

// Install returns the changes that write the service's files, unless they are current.
func (s Service) Install() ([]Change, error) { return changesFor(s.envFile, s.definition) }

// Uninstall returns the changes that remove the service's files, if there are any.
func (s Service) Uninstall() ([]Change, error) {
	return changesFor(file{path: s.definition.path}, file{path: s.envFile.path})
}

func changesFor(files ...file) ([]Change, error) {
	var changes []Change
	for _, f := range files {
		before, err := readFile(f.path)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(before, f.content) {
			changes = append(changes, Change{Path: f.path, Before: before, After: f.content, private: true})
		}
	}
	return changes, nil
}

// Stop stops the service and takes it from the service manager, if it is there.
func (s Service) Stop(ctx context.Context) {
	for _, argv := range s.stop {
		_ = runCommand(ctx, argv) // it fails for a service that is not there
	}
}

// Start hands the service to the service manager, and starts it.
func (s Service) Start(ctx context.Context) error {
	for _, argv := range s.start {
		if err := s.runWhenReady(ctx, argv); err != nil {
			return err
		}
	}
	return nil
}

// runWhenReady runs a command again for as long as the service manager may still be stopping the old service.
func (s Service) runWhenReady(ctx context.Context, argv []string) error {
	const maxWait = 30 * time.Second // launchd gives a service 20 seconds to end
	deadline := time.Now().Add(maxWait)
	for {
		err := runCommand(ctx, argv)
		exit, exited := errors.AsType[*exec.ExitError](err)
		if !exited || exit.ExitCode() != s.busyStatus || time.Now().After(deadline) {
			return err
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func runCommand(ctx context.Context, argv []string) error {
	output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("`%s` failed: %w\n%s", strings.Join(argv, " "), err, output)
	}
	return nil
}
