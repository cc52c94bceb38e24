package programs

// The flags with which most tools only explain or rehearse a command.
const (
	help   = "--help -help -h"
	dryRun = help + " --dry-run --dryrun"
)

// What the verbs do.
const (
	tearsDown      = "tears down infrastructure"
	losesState     = "discards the record of what is deployed"
	deletesCluster = "deletes a cluster, or takes a node out of it"
	deletesVolumes = "deletes volumes and the data in them"
	deletesRelease = "removes an application from its cluster"
	deletesBackups = "deletes backups"
	printsSecret   = "prints a secret"
	printsLogin    = "prints the user's login"
)

// lasting are the kinds that no controller brings back, as one does a pod.
const lasting = "ns|namespace*|project*|no|node*|pv|pvc|persistentvolume*|volumesnapshot*|crd*|customresourcedef*|" +
	"deploy|deployment*|sts|statefulset*|ds|daemonset*|svc|service|services|ing|ingress*|secret*|all|cluster*"

// The flags that choose kubectl's output, and the choices that show no content.
const (
	anyOutput = "-o --output --template"
	namesOnly = "-o=name -o=wide --output=name --output=wide"
)

// infrastructure holds the tools that deploy from code, and those for clusters and containers.
var infrastructure = []tool{
	{names: "terraform tofu terragrunt", previews: help, valued: "-out -var -var-file -target", verbs: []verb{
		{"destroy|destroy-all", "", "", Destroys, tearsDown},
		{"run|run-all|stack ... destroy", "", "", Destroys, tearsDown},
		{"... apply", "-destroy --destroy", "", Destroys, tearsDown},
		{"state rm", "", "-dry-run", Destroys, losesState},
		{"state push", "-force --force", "", Destroys, losesState},
		{"workspace delete", "-force --force", "", Destroys, losesState},
		{"state pull", "", "", Reveals, "prints the state, with the passwords of all that it made"},
	}},
	{names: "pulumi", previews: help + " --preview-only", valued: "-C --cwd -s --stack", verbs: []verb{
		{"destroy|down|dn", "", "", Destroys, tearsDown},
		{"stack rm", "-f --force", "", Destroys, losesState},
		{"state delete", "", "", Destroys, losesState},
		{"", "--show-secrets", "", Reveals, printsSecret},
	}},
	{names: "cdk aws-cdk cdktf serverless sls sst sam amplify azd copilot", previews: help, verbs: []verb{
		{"destroy|remove|delete|down", "", "", Destroys, tearsDown},
		{"app|env|svc delete", "", "", Destroys, tearsDown},
	}},
	{
		names: "kubectl oc k", previews: dryRun,
		valued: "-n --namespace --context --kubeconfig --cluster --user -l --selector -o --output -f --filename -c",
		verbs: []verb{
			{"delete " + lasting, "", "", Destroys, "deletes part of a cluster that nothing brings back"},
			{"delete", "--all -A --all-namespaces", "", Destroys, "deletes everything of a kind"},
			{"delete", "-f --filename -k --kustomize", "", Destroys, "deletes all that the manifests describe"},
			{"delete " + All, "", "", Destroys, "deletes everything of a kind"},
			{"apply", "--prune", "", Destroys, "deletes all that the manifests do not describe"},
			{"... drain", "--force --delete-emptydir-data", "", Destroys, "evicts pods that will lose their data"},
			{"get secret|secrets|secret.*|secrets.*", anyOutput, namesOnly, Reveals, printsSecret},
			{"get ... secret/*|secrets/*|secret.*|secrets.*", anyOutput, namesOnly, Reveals, printsSecret},
			{words: "get " + lasting, with: "-o=name --output=name", unless: "-l --selector", effect: ListsAll},
			{"config view", "--raw --flatten", "", Reveals, printsLogin},
			{"create token", "", "", Reveals, printsLogin},
			{"whoami", "-t --show-token", "", Reveals, printsLogin},
		},
	},
	{names: "helm helmfile", previews: dryRun, valued: "-n --namespace --kube-context -e -f", verbs: []verb{
		{"uninstall|un|delete|del|destroy", "", "", Destroys, deletesRelease},
	}},
	{names: "eksctl kops kubeadm talosctl", previews: dryRun, verbs: []verb{
		{"delete cluster|nodegroup|instancegroup|ig", "", "", Destroys, deletesCluster},
		{"reset", "", "", Destroys, deletesCluster},
	}},
	{names: "argocd flux istioctl nomad", previews: dryRun, verbs: []verb{
		{"app|appset|proj delete", "", "", Destroys, deletesRelease},
		{"delete kustomization|ks|helmrelease|hr", "", "", Destroys, deletesRelease},
		{"uninstall", "", "", Destroys, deletesRelease},
		{"... stop", "-purge", "", Destroys, deletesRelease},
	}},
	{names: "velero", previews: help, verbs: []verb{
		{"backup delete", "", "", Destroys, deletesBackups},
		{"delete backup|backups", "", "", Destroys, deletesBackups},
	}},
	{
		names: "docker podman nerdctl docker-compose podman-compose", previews: "--help --dry-run",
		valued: "--context -H --host --file -p --project-name --profile --env-file --filter",
		verbs: []verb{
			{"volume rm|remove|prune", "", "", Destroys, deletesVolumes},
			{"system prune", "--volumes", "", Destroys, deletesVolumes},
			{"system prune", "-a --all", "", Destroys, "deletes every stopped container and unused image"},
			{"system|machine reset", "", "", Destroys, deletesVolumes},
			{"compose down", "-v --volumes", "", Destroys, deletesVolumes},
			{"down", "-v --volumes", "", Destroys, deletesVolumes},
			{"rm " + All, "", "", Destroys, "deletes every container"},
			{"container rm " + All, "", "", Destroys, "deletes every container"},
			{words: "ps", with: "-q --quiet", unless: "-f --filter -l --latest", effect: ListsAll},
			{words: "container ls", with: "-q --quiet", unless: "-f --filter -l --latest", effect: ListsAll},
			{"stack|service rm|remove|down", "", "", Destroys, deletesRelease},
			{"swarm leave", "-f --force", "", Destroys, deletesCluster},
		},
	},
}
