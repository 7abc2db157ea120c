package guard_test

import (
	"fmt"

	"github.com/miniclaw/miniclaw/guard"
)

func ExampleGuard_Command() {
	g := guard.Load("")
	for _, command := range []string{"npm test && git push -f", "npx prisma migrate reset", "git commit -m 'No -f'"} {
		denial := g.Command(command)
		switch {
		case denial == nil:
			fmt.Println("allowed:", command)
		case denial.Ask:
			fmt.Printf("%s asks: %s\n", denial.Rule, denial.Part)
		default:
			fmt.Printf("%s denies: %s\n", denial.Rule, denial.Part)
		}
	}
	// Output:
	// git-push-force denies: git push -f
	// database-reset asks: npx prisma migrate reset
	// allowed: git commit -m 'No -f'
}
