// Package plural words a number of things.
package plural

import "fmt"

// Count returns text such as "1 branch" or "2 branches".
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
