package roots_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/miniclaw/miniclaw/roots"
)

func ExampleSet_Resolve() {
	ctx := context.Background()
	set := roots.New(roots.Options{Read: []string{"."}})

	path, err := set.Resolve(ctx, "roots.go", roots.Read)
	if err != nil {
		log.Fatal(err)
	}
	file, info, err := path.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Println("opened", info.Name())

	_, err = set.Resolve(ctx, ".env", roots.Read)
	fmt.Println("secret:", errors.Is(err, roots.ErrSecret))
	_, err = set.Resolve(ctx, "roots.go", roots.Write)
	fmt.Println(err)
	// Output:
	// opened roots.go
	// secret: true
	// no folder may be written; the user can add a folder with --write-root DIR, or under files.write_roots in miniclaw.yaml
}
