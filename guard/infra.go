package guard

import (
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

const (
	terraforms = "terraform tofu terragrunt"
	dockers    = "docker podman nerdctl"
	composers  = dockers + " docker-compose podman-compose"
)

// removals are the commands that destroy something deployed. The first that fits decides.
var removals = [...]struct {
	form
	rule *rule
}{
	{form{terraforms + " pulumi cdk cdktf", "destroy", ""}, &infraStack},
	{form{terraforms, "apply", "-destroy --destroy"}, &infraStack},
	{form{"aws", "cloudformation delete-stack", ""}, &infraStack},
	{form{"aws", "rds delete-db-instance|delete-db-cluster", ""}, &infraStack},
	{form{"az", "group delete", ""}, &infraStack},
	{form{"gcloud", "projects delete", ""}, &infraStack},

	{form{dockers, "volume rm|remove|prune", ""}, &infraVolume},
	{form{dockers, "system prune", "--volumes"}, &infraVolume},
	{form{composers, "down", "-v --volumes"}, &infraVolume},
	{form{"aws", "ec2 delete-volume", ""}, &infraVolume},
	{form{"gcloud", "disks delete", ""}, &infraVolume},

	{form{"aws", "s3 rm", "--recursive"}, &infraBucket},
	{form{"aws", "s3 rb", "--force"}, &infraBucket},
	{form{"gsutil s3cmd mc", "rm", "-r -R --recursive"}, &infraBucket},
	{form{"s3cmd", "del", "-r --recursive"}, &infraBucket},
	{form{"gcloud", "storage rm", "-r -R --recursive"}, &infraBucket},
	{form{"az", "blob delete-batch", ""}, &infraBucket},
	{form{"az", "storage container delete", ""}, &infraBucket},
	{form{"rclone", "purge", ""}, &infraBucket},

	{form{"aws", "s3 sync", "--delete"}, &mirrorDelete},
	{form{"gsutil gcloud", "rsync", "-d --delete-unmatched-destination-objects"}, &mirrorDelete},
	{form{"rclone", "sync|delete", ""}, &mirrorDelete},

	{form{"aws", "* delete-*|terminate-*|batch-delete-*|schedule-key-deletion", ""}, &infraResource},
	{form{"gcloud az doctl eksctl hcloud oci sam", "delete", ""}, &infraResource},
	{form{"wrangler railway neonctl pscale supabase", "delete", ""}, &infraResource},
	{form{"fly flyctl turso", "destroy", ""}, &infraResource},
	{form{"heroku firebase netlify", "destroy|*:destroy|*:delete", ""}, &infraResource},
	{form{"vercel serverless sls sst", "rm|remove", ""}, &infraResource},
	{form{"helm helmfile", "uninstall|delete|del|destroy", ""}, &infraResource},
	{form{"gh glab", "release|repo delete|delete-asset", ""}, &infraResource},
	{form{"npm pnpm", "unpublish", ""}, &infraResource},
	{form{dockers, "service|stack rm|remove", ""}, &infraResource},
	{form{"crontab", "", "-r"}, &infraResource},
}

// checkInfra applies the infra pack.
func (j *judge) checkInfra() {
	for _, removal := range removals {
		if j.runs(removal.form) {
			j.report(*removal.rule)
			return
		}
	}

	switch {
	case shell.In(j.Name, "kubectl oc"):
		j.checkKubectl()
	case shell.In(j.Name, composers):
		j.checkContainers()
	case j.Name == "gh":
		j.checkGitHubAPI()
	case j.Name == "curl":
		j.checkCurl()
	}
}

// checkContainers leaves "compose down" alone: its file brings the containers back, and their volumes stay.
func (j *judge) checkContainers() {
	o := shell.LeadingOptions(j.Args, shell.DockerFlags)
	if shell.In(o.Operand(0), "container compose system") {
		o = shell.LeadingOptions(o.From(1), shell.DockerFlags)
	}
	if shell.In(o.Operand(0), "rm remove prune") {
		j.report(infraContainer)
	}
}

func (j *judge) checkGitHubAPI() {
	o := shell.ParseOptions(j.Args, "-X --method -H --header -f -F -q --jq")
	if o.Operand(0) != "api" || !shell.AnyIn(o.Values("-X --method"), "DELETE delete") {
		return
	}
	endpoint := strings.Trim(o.Operand(1), "/")
	switch {
	case strings.Contains(endpoint, "/git/refs/"):
		j.report(gitPushDelete)
	case strings.Contains(endpoint, "/releases/"), match("repos/*/*", endpoint):
		j.report(infraResource)
	}
}

// checkCurl asks before a DELETE request to anything but a server under development.
func (j *judge) checkCurl() {
	const valued = "-X --request -H --header -d --data --data-raw --json -u --user -o --output -w --write-out " +
		"-b --cookie -c --cookie-jar -m --max-time --connect-timeout --retry --cacert --unix-socket --url " +
		"-A --user-agent -e --referer -D --dump-header -F --form --data-binary --data-urlencode -E --cert --key --resolve"
	o := shell.ParseOptions(j.Args, valued)
	if !shell.AnyIn(o.Values("-X --request"), "DELETE delete") {
		return
	}
	for _, address := range append(o.Values("--url"), o.Operands...) {
		if !isDevelopmentAddress(address) {
			j.report(infraResource.because("This deletes something on a server, which cannot be brought back."))
		}
	}
}

func isDevelopmentAddress(address string) bool {
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = rest
	}
	host := shell.Plain(address)
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	host = host[strings.LastIndex(host, "@")+1:] // without a login
	name, _, _ := strings.Cut(host, ":")
	return shell.In(name, "localhost 127.0.0.1 0.0.0.0") || strings.HasPrefix(host, "[::1]") ||
		endsWithAny(name, ".localhost .test")
}

// checkKubectl lets pods and jobs be deleted, since that is how they are restarted.
func (j *judge) checkKubectl() {
	const valued = shell.KubectlFlags + " -f --filename -l --selector -o --output --grace-period --timeout"
	o := shell.ParseOptions(j.Args, valued)
	if o.Operand(0) != "delete" || o.Has("-h") || o.Has("--dry-run") && o.Values("--dry-run")[0] != "none" {
		return
	}
	if o.Has("-f --filename -k --kustomize") {
		j.report(infraResource)
		return
	}

	for i, operand := range o.From(1) {
		kinds, _, named := strings.Cut(strings.ToLower(operand), "/")
		if i > 0 && !named {
			continue
		}
		for kind := range strings.SplitSeq(kinds, ",") {
			switch kind {
			case "ns", "namespace", "namespaces", "project":
				j.report(infraNamespace)
			case "pv", "pvc", "persistentvolume", "persistentvolumes", "persistentvolumeclaim", "persistentvolumeclaims":
				j.report(infraVolume)
			case "po", "pod", "pods", "job", "jobs":
			default:
				j.report(infraResource)
			}
		}
	}
}
