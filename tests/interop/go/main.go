// An outside judge of Roundproof's keys, checkpoints and proofs, on Go's reference packages.
//
//	keygen NAME                      prints a private key, then its verifier key
//	sign PRIVATE-KEY                 signs the text on standard input
//	evidence VERIFIER-KEY            checks the evidence file on standard input
//	extends                          checks the consistency proof on standard input
package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type proved struct {
	Seq   int64
	Text  string
	Salt  []byte
	Proof tlog.RecordProof
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	input := must(io.ReadAll(os.Stdin))
	switch os.Args[1] {
	case "keygen":
		private, verifier, err := note.GenerateKey(rand.Reader, os.Args[2])
		check(err)
		fmt.Println(private, verifier)
	case "sign":
		signer := must(note.NewSigner(os.Args[2]))
		fmt.Print(string(must(note.Sign(&note.Note{Text: string(input)}, signer))))
	case "evidence":
		var file struct {
			Checkpoint     string
			Rules, Entries []proved
		}
		check(json.Unmarshal(input, &file))
		trusted := note.VerifierList(must(note.NewVerifier(os.Args[2])))
		lines := strings.Split(must(note.Open([]byte(file.Checkpoint), trusted)).Text, "\n")
		size, root := must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
		for _, each := range append(file.Rules, file.Entries...) {
			leaf := tlog.RecordHash(append(each.Salt, each.Text[:len(each.Text)-75]...))
			check(tlog.CheckRecord(each.Proof, size, root, each.Seq-1, leaf))
		}
		fmt.Println(len(file.Entries))
	case "extends":
		var claim struct {
			Proof         tlog.TreeProof
			Size, OldSize int64
			Root, OldRoot tlog.Hash
		}
		check(json.Unmarshal(input, &claim))
		check(tlog.CheckTree(claim.Proof, claim.Size, claim.Root, claim.OldSize, claim.OldRoot))
	}
}
