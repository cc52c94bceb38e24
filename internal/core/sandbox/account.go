package sandbox

import (
	"cmp"
	"os"
	"os/user"
	"strings"
)

// An Account names the user inside and their group. An empty name is [User].
type Account struct{ Name, Group string }

// HostAccount returns the names of whoever started Airlock. Programs go by
// them: a database takes the user's as its default role.
func HostAccount() Account {
	account := Account{Name: os.Getenv("USER")} // for an id that the system's tables lack
	if current, err := user.Current(); err == nil {
		account.Name = current.Username
		if group, err := user.LookupGroupId(current.Gid); err == nil {
			account.Group = group.Name
		}
	}
	if strings.ContainsAny(account.Name+account.Group, ":\n") { // which /etc/passwd cannot hold
		return Account{}
	}
	return account
}

// Names returns the user's and the group's name.
func (a Account) Names() (user, group string) {
	return cmp.Or(a.Name, User), cmp.Or(a.Group, a.Name, User)
}

// Env returns the variables that name the user, for [Environ].
func (a Account) Env() []string {
	name, _ := a.Names()
	return []string{"USER=" + name, "LOGNAME=" + name}
}
