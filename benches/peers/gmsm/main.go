// Times gmsm on one thread, with the work of `smaccel speed`, and prints one JSON object a line.
package main

import (
	"crypto/rand"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"runtime"
	"time"

	"github.com/emmansun/gmsm/sm2"
	"github.com/emmansun/gmsm/sm9"
)

const keyLen = 32

var message = make([]byte, 32)

// A workload makes its keys, and returns a function that prepares item n and returns the call to time.
type workload func() func(n int) func()

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func must2[T, U any](first T, second U, err error) (T, U) {
	return must(first, err), second
}

func check(holds bool) {
	if !holds {
		log.Fatal("a result is wrong")
	}
}

func identity(n int) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 8), uint64(n))
}

var workloads = map[string]workload{
	"sm2-keygen": func() func(int) func() {
		return func(int) func() { return func() { must(sm2.GenerateKey(rand.Reader)) } }
	},
	"sm2-sign": func() func(int) func() {
		key := must(sm2.GenerateKey(rand.Reader))
		return func(int) func() { return func() { must(key.SignWithSM2(rand.Reader, nil, message)) } }
	},
	"sm2-verify": func() func(int) func() {
		return func(int) func() {
			key := must(sm2.GenerateKey(rand.Reader))
			signature := must(key.SignWithSM2(rand.Reader, nil, message))
			return func() { check(sm2.VerifyASN1WithSM2(&key.PublicKey, nil, message, signature)) }
		}
	},
	"sm2-encrypt": func() func(int) func() {
		return func(int) func() {
			key := must(sm2.GenerateKey(rand.Reader))
			return func() { must(sm2.Encrypt(rand.Reader, &key.PublicKey, message, nil)) }
		}
	},
	"sm2-decrypt": func() func(int) func() {
		key := must(sm2.GenerateKey(rand.Reader))
		ciphertext := must(sm2.Encrypt(rand.Reader, &key.PublicKey, message, nil))
		return func(int) func() { return func() { must(sm2.Decrypt(key, ciphertext)) } }
	},
	"sm9-sign-keygen": func() func(int) func() {
		master := must(sm9.GenerateSignMasterKey(rand.Reader))
		return func(n int) func() { return func() { must(master.GenerateUserKey(identity(n), 1)) } }
	},
	"sm9-sign": func() func(int) func() {
		key := must(must(sm9.GenerateSignMasterKey(rand.Reader)).GenerateUserKey(identity(0), 1))
		return func(int) func() { return func() { must(sm9.SignASN1(rand.Reader, key, message)) } }
	},
	"sm9-verify": func() func(int) func() {
		master := must(sm9.GenerateSignMasterKey(rand.Reader))
		public := master.PublicKey()
		return func(n int) func() {
			signature := must(sm9.SignASN1(rand.Reader, must(master.GenerateUserKey(identity(n), 1)), message))
			return func() { check(sm9.VerifyASN1(public, identity(n), 1, message, signature)) }
		}
	},
	"sm9-enc-keygen": func() func(int) func() {
		master := must(sm9.GenerateEncryptMasterKey(rand.Reader))
		return func(n int) func() { return func() { must(master.GenerateUserKey(identity(n), 3)) } }
	},
	"sm9-encap": func() func(int) func() {
		public := must(sm9.GenerateEncryptMasterKey(rand.Reader)).PublicKey()
		return func(n int) func() { return func() { must2(sm9.WrapKey(rand.Reader, public, identity(n), 3, keyLen)) } }
	},
	"sm9-decap": func() func(int) func() {
		master := must(sm9.GenerateEncryptMasterKey(rand.Reader))
		key := must(master.GenerateUserKey(identity(0), 3))
		_, c := must2(sm9.WrapKey(rand.Reader, master.PublicKey(), identity(0), 3, keyLen))
		return func(int) func() { return func() { must(sm9.UnwrapKey(key, identity(0), c, keyLen)) } }
	},
	"sm9-exchange": func() func(int) func() {
		master := must(sm9.GenerateEncryptMasterKey(rand.Reader))
		a, b := must(master.GenerateUserKey(identity(0), 2)), must(master.GenerateUserKey(identity(1), 2))
		return func(int) func() {
			return func() {
				initiator := a.NewKeyExchange(identity(0), identity(1), keyLen, true)
				responder := b.NewKeyExchange(identity(1), identity(0), keyLen, true)
				point, confirmation := must2(responder.RespondKeyExchange(rand.Reader, 2, must(initiator.InitKeyExchange(rand.Reader, 2))))
				_, answer := must2(initiator.ConfirmResponder(point, confirmation))
				must(responder.ConfirmInitiator(answer))
			}
		}
	},
}

func main() {
	seconds := flag.Float64("seconds", 1, "time to spend inside the timed calls, for each operation")
	flag.Parse()
	runtime.GOMAXPROCS(1)
	for _, name := range flag.Args() {
		start, known := workloads[name]
		if !known {
			log.Fatalf("unknown operation %q", name)
		}
		prepare := start()
		prepare(0)() // builds gmsm's tables
		var elapsed time.Duration
		count := 0
		for count == 0 || elapsed.Seconds() < *seconds {
			count++
			call := prepare(count)
			before := time.Now()
			call()
			elapsed += time.Since(before)
		}
		fmt.Printf("{\"op\": %q, \"ops_per_sec\": %f}\n", name, float64(count)/elapsed.Seconds())
	}
}
