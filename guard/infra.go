package guard

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A cloudCommand destroys something when its words follow one another among
// the operands and, if flags are listed, one of them is given.
type cloudCommand struct {
	programs, words, flags string
	rule                   *rule
}

const (
	terraforms = "terraform tofu terragrunt"
	dockers    = "docker podman nerdctl"
)

var cloudCommands = [...]cloudCommand{
	{terraforms + " pulumi cdk cdktf", "destroy", "", &infraStack},
	{terraforms, "apply", "-destroy --destroy", &infraStack},
	{"aws", "cloudformation delete-stack", "", &infraStack},
	{"aws", "rds delete-db-instance", "", &infraStack},
	{"aws", "rds delete-db-cluster", "", &infraStack},
	{"az", "group delete", "", &infraStack},
	{"gcloud", "projects delete", "", &infraStack},
	{dockers, "volume rm", "", &infraVolume},
	{dockers, "volume remove", "", &infraVolume},
	{dockers, "volume prune", "", &infraVolume},
	{dockers, "system prune", "--volumes", &infraVolume},
	{dockers + " docker-compose podman-compose", "down", "-v --volumes", &infraVolume},
	{"aws", "ec2 delete-volume", "", &infraVolume},
	{"gcloud", "disks delete", "", &infraVolume},
	{"aws", "s3 rm", "--recursive", &infraBucket},
	{"aws", "s3 rb", "--force", &infraBucket},
	{"gsutil s3cmd mc", "rm", "-r -R --recursive", &infraBucket},
	{"s3cmd", "del", "-r --recursive", &infraBucket},
	{"gcloud", "storage rm", "-r -R --recursive", &infraBucket},
	{"az", "blob delete-batch", "", &infraBucket},
	{"az", "storage container delete", "", &infraBucket},
	{"rclone", "purge", "", &infraBucket},
}

// checkInfra applies the infra pack.
func (j *judge) checkInfra() {
	if shell.In(j.Name, "kubectl oc") {
		j.checkKubectl()
	}
	for _, c := range cloudCommands {
		if !shell.In(j.Name, c.programs) {
			continue
		}
		o := shell.ParseOptions(j.Args, shell.DockerFlags+" --region -var -var-file -target -out")
		words := " " + strings.Join(o.Operands, " ") + " "
		// Terraform's long flags have one dash, so they are looked for whole.
		flagged := c.flags == "" || o.Has(c.flags) || shell.AnyIn(j.Args, c.flags)
		harmless := o.Has("--dryrun --dry-run --preview-only") || slices.Contains(j.Args, "-h") ||
			slices.Contains(o.Operands, "help") || shell.In(o.Operand(0), "plan show output workspace state logs")
		if strings.Contains(words, " "+c.words+" ") && flagged && !harmless {
			j.deny(*c.rule)
		}
	}
}

func (j *judge) checkKubectl() {
	const valued = shell.KubectlFlags + " -f --filename -l --selector -o --output --grace-period --timeout"
	o := shell.ParseOptions(j.Args, valued)
	if o.Operand(0) != "delete" || o.Has("-h") || o.Has("--dry-run") && o.Values("--dry-run")[0] != "none" {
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
				j.deny(infraNamespace)
			case "pv", "pvc", "persistentvolume", "persistentvolumes", "persistentvolumeclaim", "persistentvolumeclaims":
				j.deny(infraVolume)
			}
		}
	}
}
