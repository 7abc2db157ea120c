package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// table prints a heading and the header of a Markdown table; row prints the rest.
func table(title string, header ...any) {
	fmt.Printf("\n### %s\n\n", title)
	row(header...)
	fmt.Println(strings.Repeat("|---", len(header)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		switch v := cell.(type) {
		case time.Duration:
			cell = number(v.Seconds()*1000) + " ms"
		case float64:
			cell = number(v)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

// number keeps about three digits.
func number(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

// ratio returns how many times a is b.
func ratio[T time.Duration | float64](a, b T) string { return number(float64(a)/float64(b)) + "×" }

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// timed returns the median time of do, after one run to warm up.
func timed(runs int, do func()) time.Duration {
	do()
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		do()
		times[i] = time.Since(start)
	}
	return median(times)
}
