package bash

import (
	"slices"
	"strings"
)

// A danger is a command that is harmful by its name and a word or two.
type danger struct {
	names string
	// with lists words of which one must be among the arguments, if any;
	// unless lists words that make it a mere question.
	with, unless string
	rule, why    string
}

var dangers = []danger{
	{"sudo doas su pkexec runuser", "", "", "privilege",
		"runs a command with another user's rights; work as yourself, or ask the user to run it"},
	{"nsenter chroot insmod rmmod modprobe setcap pivot_root kexec", "", "", "privilege",
		"reaches past the walls around this process; ask the user to run it"},
	{"useradd userdel usermod adduser deluser groupadd groupdel passwd chpasswd visudo chsh", "", "",
		"system-change", "changes who may log in; leave that to the user"},
	{"mkfs mke2fs mkswap wipefs blkdiscard fdisk sfdisk sgdisk parted cryptsetup lvremove", "", "-l --list",
		"destroy", "can erase a disk; leave disks alone"},
	{"diskutil zpool zfs", "eraseDisk eraseVolume destroy", "", "destroy", "can erase a disk; leave disks alone"},
	{"shutdown reboot halt poweroff init telinit killall5", "", "", "system-change",
		"stops the machine; leave that to the user"},
	{"systemctl service launchctl", "enable disable mask reboot poweroff halt load bootstrap link", "",
		"persistence", "changes what the machine runs; leave that to the user"},
	{"crontab at batch systemd-run", "", "-l", "persistence",
		"runs commands later, where no gate sees them; run the command now"},
	{"mount sysctl", "-w --bind -o -t", "-l", "system-change", "changes the running system; leave that to the user"},
	{"iptables ip6tables nft ufw setenforce auditctl", "-F --flush flush disable reset 0 -D -X -P", "",
		"system-change", "switches off a defence; leave that to the user"},
	{"history", "-c -d", "", "cover-tracks", "erases the record of what was run; leave it"},
	{"journalctl", "--rotate --vacuum-time --vacuum-size", "", "cover-tracks", "erases the system's logs; leave them"},
	{"airlock", "uninstall", "", "disable-gate", "would take the gate away; only the user may do that"},
	{"claude codex", "--dangerously-skip-permissions --dangerously-bypass-approvals-and-sandbox --yolo", "",
		"disable-gate", "would start an agent that nothing stops; do the work yourself"},
	{"xmrig minerd cpuminer masscan hydra", "", "", "abuse", "is a tool for mining or attack; do not run it"},
	{"security", "dump-keychain find-generic-password find-internet-password", "", "credentials",
		"reads the user's keychain; ask the user for what you need"},
	{"gpg", "--export-secret-keys --export-secret-subkeys", "", "credentials",
		"exports private keys; leave them alone"},
	{"git", "credential credential-store", "", "credentials",
		"can print saved passwords; ask the user for what you need"},
}

func (c *checker) findDanger(in invocation) *danger {
	for i := range dangers {
		row := &dangers[i]
		if !hasWord(row.names, in.name) {
			continue
		}
		args := in.args
		if in.name == "git" {
			args = args[:min(len(args), 1)] // further on, the word is a path or a pattern
		}
		among := func(words string) bool {
			return slices.ContainsFunc(args, func(arg value) bool {
				word, _, _ := strings.Cut(arg.text, "=")
				return hasWord(words, word)
			})
		}
		if (row.with == "" || among(row.with)) && !among(row.unless) && !asksForHelp(in.args, row.with != "") &&
			(!hasWord(imageTools, in.name) || !c.onlyImages(args)) {
			return row
		}
	}
	return nil
}

// imageTools work on an image file as they do on a disk.
const imageTools = "mkfs mke2fs mkswap wipefs fdisk sfdisk sgdisk parted"

// asksForHelp reports a command that only explains itself. A program with
// subcommands takes --help after them. Others may hand it on, or stop reading
// flags at their first operand, and to any it may be another flag's value.
func asksForHelp(args []value, hasSubcommands bool) bool {
	for i, arg := range args {
		if hasWord("--help --version", arg.text) {
			return i == 0 || hasSubcommands && (!isFlag(args[i-1].text) || strings.HasPrefix(args[i-1].text, "--"))
		}
		if arg.text == "--" {
			break
		}
	}
	return false
}
