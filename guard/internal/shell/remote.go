package shell

import "slices"

// runsElsewhere follows c if it runs a command on another machine or in a container.
func (w *Walker) runsElsewhere(c Command, f frame) (out string, ok bool) {
	switch c.Name {
	case "ssh":
		rest := afterTarget(c.Args, "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w")
		w.visitWrapper(c, rest, f)
		return w.scriptOrStdin(rest, w.elsewhere(f)), true
	case "vagrant", "gcloud":
		if o := ParseOptions(c.Args, "-c --command"); slices.Contains(o.Operands, "ssh") && o.Has("-c --command") {
			return w.scriptOrStdin(o.Values("-c --command"), w.elsewhere(f)), true
		}
	case "adb":
		if o := LeadingOptions(c.Args, "-s -t -H -P"); o.Operand(0) == "shell" {
			w.visitWrapper(c, o.From(1), f)
			return w.scriptOrStdin(o.From(1), w.elsewhere(f)), true
		}
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		return w.container(c, f)
	case "kubectl", "oc":
		return w.pod(c, f)
	}
	return "", false
}

// afterTarget returns the command in: [FLAGS] TARGET [FLAGS] COMMAND…
func afterTarget(args []string, valued string) []string {
	return LeadingOptions(LeadingOptions(args, valued).From(1), valued).Operands
}

// container follows docker's exec and run.
func (w *Walker) container(c Command, f frame) (out string, ok bool) {
	const valued = `-e --env --env-file -u --user -w --workdir --index -v --volume --mount -p --publish --name
		--network --net --entrypoint --platform -l --label -h --hostname -m --memory --cpus --gpus --add-host
		--cap-add --device --restart --pull --tmpfs --volumes-from --security-opt --shm-size`

	o := LeadingOptions(c.Args, DockerFlags)
	if In(o.Operand(0), "compose container") {
		o = LeadingOptions(o.From(1), composeFlags)
	}
	if !In(o.Operand(0), "exec run") {
		return "", false
	}

	o = LeadingOptions(o.From(1), valued)
	inner := w.elsewhere(f)
	for _, dir := range o.Values("-w --workdir") {
		inner.dir = Resolve(inner.dir, dir)
	}
	w.visitWrapper(c, o.From(1), f)
	return w.run(append(o.Values("--entrypoint"), o.From(1)...), inner), true
}

// pod follows kubectl's exec, run and debug.
func (w *Walker) pod(c Command, f frame) (out string, ok bool) {
	o := LeadingOptions(c.Args, KubectlFlags)
	separator := slices.Index(c.Args, "--")

	var rest []string
	switch {
	case separator >= 0 && In(o.Operand(0), "exec run debug"):
		rest = c.Args[separator+1:]
	case o.Operand(0) == "exec": // the old form, without --
		rest = afterTarget(o.From(1), KubectlFlags+" -c --container")
	default:
		return "", false
	}
	w.visitWrapper(c, rest, f)
	return w.run(rest, w.elsewhere(f)), true
}
