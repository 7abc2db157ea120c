package guard_test

import (
	"fmt"

	"github.com/miniclaw/miniclaw/guard"
)

func ExampleGuard_Command() {
	g := guard.Load("")
	for _, command := range []string{"npm test && git reset --hard", "git commit -m 'Stop using reset --hard'"} {
		if denial := g.Command(command); denial != nil {
			fmt.Printf("%s denies: %s\n", denial.Rule, denial.Part)
		} else {
			fmt.Println("allowed:", command)
		}
	}
	// Output:
	// git-reset-hard denies: git reset --hard
	// allowed: git commit -m 'Stop using reset --hard'
}
