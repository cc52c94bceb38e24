package bash

const (
	about   = " --help --version"
	grepish = "-e= -f=read -m= -A= -B= -C= --regexp= --file=read --max-count= --after-context= --before-context= " +
		"--context= --ignore-case --invert-match " +
		"--word-regexp --line-regexp --fixed-strings --count --only-matching --quiet --line-number --with-filename " +
		"--no-filename --files-with-matches " +
		"--files-without-match --null --text --no-messages --line-buffered --byte-offset"
)

// textPrograms compute, report, and read what they are given.
var textPrograms = []program{
	{names: "true false : sleep", traits: inert, prints: printsNothing},
	{names: "yes seq expr factor cal numfmt basename dirname which type uname id groups arch tty free uptime pgrep",
		traits: inert},
	{names: "nproc", traits: inert, prints: printsNumber},
	{names: "whoami", traits: inert, prints: printsName},
	{names: "hostname", flags: "-fsiI", prints: printsName}, // with an operand it renames the machine
	{names: "ps", flags: "-AaefFHlwx -o= -p= -u= -C= --sort= --forest --no-headers", operands: "text"},
	{names: "jobs", flags: "-lnprsx", traits: inOrder},
	{names: "wait", flags: "-fn -p=", traits: inOrder},
	{names: "lsof", flags: "-anPt -i=? -s=? -p= -c= -u=", operands: "look..."},
	{names: "ss", flags: "-46alnptux", operands: "text..."},
	{names: "date", flags: "-uR -d= -r=look -I=? -f=read -s=no --utc --date= --iso-8601=? --rfc-3339= --set=no" +
		about, operands: "text"},
	{names: "bc", flags: "-lqsw --mathlib --quiet", operands: "read..."},

	{names: "cd pushd", flags: "-LP", traits: inOrder},
	{names: "read", flags: "-rse -a= -d= -n= -N= -p= -t= -u=", traits: inOrder},
	{names: "mapfile readarray", flags: "-t -d= -n= -s= -O= -u= -c= -C=command", traits: inOrder},
	{names: "unset", flags: "-fv", traits: inOrder},

	{names: "cat", flags: "-AbeEnstTuv --number --number-nonblank --squeeze-blank --show-all --show-ends --show-tabs " +
		"--show-nonprinting" + about},
	{names: "head tail", flags: "-# -qvzfF -n= -c= -s= --lines= --bytes= --quiet --verbose --zero-terminated " +
		"--follow=? --pid=" + about},
	{names: "tac", flags: "-br -s= --separator="},
	{names: "sort",
		flags: "-bdfgiMhnRrVcCmsuz -k= -t= -S= -o=write -T=write --numeric-sort --general-numeric-sort " +
			"--human-numeric-sort --version-sort " +
			"--month-sort --random-sort --reverse --unique --stable --ignore-case --ignore-leading-blanks " +
			"--dictionary-order --check=? --merge --zero-terminated " +
			"--key= --field-separator= --buffer-size= --parallel= --output=write --temporary-directory=write " +
			"--compress-program=command --random-source=read " +
			"--files0-from=no" + about},
	{names: "uniq", flags: "-cdDiuz -f= -s= -w= --count --repeated --unique --ignore-case --skip-fields= " +
		"--skip-chars= --check-chars= --all-repeated=?"},
	{names: "wc", flags: "-clmwL --bytes --chars --lines --words --max-line-length --files0-from=no" + about,
		operands: "read..."},
	{names: "cut", flags: "-nsz -b= -c= -d= -f= --bytes= --characters= --delimiter= --fields= --complement " +
		"--only-delimited --output-delimiter=", operands: "read..."},
	{names: "paste", flags: "-sz -d= --serial --delimiters=", operands: "read..."},
	{names: "join", flags: "-iz -1= -2= -a= -e= -j= -o= -t= -v= --header --ignore-case --nocheck-order",
		operands: "read read"},
	{names: "comm", flags: "-123z --nocheck-order --total --output-delimiter=", operands: "read read"},
	{names: "tr", flags: "-cCdst --complement --delete --squeeze-repeats --truncate-set1", operands: "text text",
		traits: inOrder},
	{names: "rev tsort", operands: "read..."},
	{names: "nl", flags: "-p -b= -i= -n= -s= -v= -w= --body-numbering= --number-format= --number-width= " +
		"--number-separator=", operands: "read..."},
	{names: "fold fmt", flags: "-# -bcstu -w= --width= --spaces --bytes", operands: "read..."},
	{names: "expand unexpand", flags: "-# -ai -t= --tabs= --initial --all", operands: "read..."},
	{names: "column", flags: "-txnJ -s= -o= -c= -N= -R= --table --json --separator= --output-separator= " +
		"--table-columns=", operands: "read..."},
	{names: "pr", flags: "-# -amtT -l= -w= -h= -o= -s=? -n=? --columns=", operands: "read..."},
	{names: "shuf", flags: "-erz -i= -n= -o=write --echo --repeat --input-range= --head-count= --output=write " +
		"--random-source=read", operands: "read..."},

	{names: "grep", flags: "-# -EFGPivwxclLoqsbHhnTZzaIrRU -d= -D= " + grepish +
		" --extended-regexp --basic-regexp --perl-regexp --recursive --silent " +
		"--dereference-recursive --null-data --color=? --colour=? --include= --exclude= --exclude-dir= " +
		"--exclude-from=read --binary-files= --label= " +
		"--group-separator= --no-group-separator" + about},
	{names: "rg", flags: "-FPivwxclLoqsSbHInNUa0uzp. -g= -t= -T= -r= -M= -j= -d= -E= " + grepish +
		" --glob= --iglob= --type= --type-not= --type-add= --type-list " +
		"--files --hidden --no-ignore --no-ignore-vcs --no-heading --heading --no-line-number --smart-case " +
		"--case-sensitive --multiline --multiline-dotall " +
		"--pcre2 --json --vimgrep --column --stats --count-matches --color= --sort= --sortr= --replace= --max-depth= " +
		"--max-columns= --max-filesize= " +
		"--follow --trim --passthru --pretty --ignore-file=read --pre=command --hostname-bin=command" + about},
	{names: "sed",
		flags: "-nErsuz -e= -f= -l= -i=? --quiet --silent --regexp-extended --separate --unbuffered --null-data " +
			"--sandbox --debug " +
			"--expression= --file= --in-place=?" + about},
	{names: "awk", flags: "-F= -v= -f= -e= -i=no -l=no -E=no -W=no --field-separator= --assign= --file= --source= " +
		"--csv --posix --sandbox" + about, traits: inOrder},
	{names: "jq",
		flags: "-rcenjsSRaCM -f=no -L=no --raw-output --compact-output --exit-status --null-input --join-output " +
			"--slurp --sort-keys --raw-input " +
			"--ascii-output --tab --stream --seq --monochrome-output --indent= --arg== --argjson== --slurpfile=no " +
			"--rawfile=no --from-file=no" + about},

	{names: "base64 base32", flags: "-dDi -w= --decode --ignore-garbage --wrap=", operands: "read"},
	{names: "xxd", flags: "-r -p -ps -b -e -i -u -a -c= -g= -l= -s=", operands: "read write", traits: wordFlags},
	{names: "od", flags: "-abcdfilosvx -A= -j= -N= -t= -w=? --address-radix= --format= --read-bytes=",
		operands: "read..."},
	{names: "hexdump", flags: "-bcCdovx -e= -n= -s=", operands: "read..."},
	{names: "strings", flags: "-# -a -n= -t= -e=", operands: "read..."},
	{names: "iconv", flags: "-cls -f= -t= -o=write --from-code= --to-code= --output=write", operands: "read..."},
	{names: "md5sum sha1sum sha256sum sha512sum shasum b2sum cksum",
		flags: "-bctz -a= --check --tag --quiet --status --ignore-missing", operands: "read..."},
	{names: "gzip gunzip", flags: "-# -cdfklnqtv --stdout --decompress --force --keep --list --test --best --fast"},
	{names: "zcat bzcat xzcat", flags: "-f", operands: "read..."},
	{names: "diff", operands: "read read",
		flags: "-# -abBcdEiNpqrsStTuwyZ -U= -C= -W= -I= -x= -X=read --unified=? --context=? --brief " +
			"--recursive --new-file " +
			"--side-by-side --suppress-common-lines --ignore-all-space --ignore-space-change --ignore-blank-lines " +
			"--ignore-case --strip-trailing-cr " +
			"--report-identical-files --color=? --exclude= --label= --width=" + about},
	{names: "cmp", flags: "-bls -i= -n= --silent --quiet", operands: "read read text text"},

	{names: "ls", operands: "look...",
		flags: "-1aAbBcCdfFgGhHiklLmnNopqQrRsStuUvxXZ -I= -w= --all --almost-all --directory --human-readable " +
			"--recursive --reverse " +
			"--classify=? --color=? --sort= --time= --time-style= --full-time --group-directories-first --ignore= " +
			"--inode --size" + about},
	{names: "fd fdfind", operands: "text read...",
		flags: "-HIisgFaLp0u1 -e= -t= -d= -E= -S= -x=command -X=command --hidden --no-ignore --glob --fixed-strings " +
			"--full-path --absolute-path --extension= --type= --max-depth= --exclude= --max-results= --color= " +
			"--exec=command --exec-batch=command" + about},
	{names: "tree", flags: "-adfiFhpsugDCnrtJ -L= -I= -P= -o=write --dirsfirst --gitignore --noreport --prune --du " +
		"--charset= --filelimit=", operands: "read..."},
	{names: "stat", flags: "-Lft -c= --format= --printf= --dereference --terse", operands: "look..."},
	{names: "file", flags: "-bhiLkz -C! -m=read -f=no --brief --mime --mime-type --mime-encoding", operands: "read..."},
	{names: "du df", flags: "-abchHiklmPsSTx -d= -B= -t= --summarize --human-readable --total --all --apparent-size " +
		"--max-depth= --exclude=", operands: "look..."},
	{names: "realpath readlink", flags: "-efmnqsz --canonicalize --relative-to=look --no-symlinks",
		operands: "look..."},
}
