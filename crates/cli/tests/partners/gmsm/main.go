// Checks the files named ours.* in a folder, and writes theirs.*, with gmsm's defaults.
package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rand"
	"encoding/pem"
	"log"
	"os"

	"github.com/emmansun/gmsm/pkcs"
	"github.com/emmansun/gmsm/pkcs8"
	"github.com/emmansun/gmsm/sm2"
	"github.com/emmansun/gmsm/sm9"
	"github.com/emmansun/gmsm/smx509"
)

const signingHid, encryptionHid = 1, 3

var alice, password = []byte("alice"), []byte("secret")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(holds bool, what string) {
	if !holds {
		log.Fatalf("%s is wrong", what)
	}
}

func ours(name string) []byte {
	return must(os.ReadFile("ours." + name))
}

func der(name string) []byte {
	block, _ := pem.Decode(ours(name))
	return block.Bytes
}

func write(name string, contents []byte) {
	must(0, os.WriteFile("theirs."+name, contents, 0o600))
}

func checkSm2(message []byte) {
	public := must(smx509.ParsePKIXPublicKey(der("sm2.pub"))).(*ecdsa.PublicKey)
	check(sm2.VerifyASN1WithSM2(public, nil, message, ours("sm2.sig")), "sm2.sig")
	key := must(pkcs8.ParsePKCS8PrivateKeySM2(der("sm2.key")))
	check(bytes.Equal(must(sm2.Decrypt(key, ours("sm2.enc"))), message), "sm2.enc")
	check(must(pkcs8.ParsePKCS8PrivateKeySM2(der("sm2.locked"), password)).Equal(key), "sm2.locked")
}

func checkSm9(message []byte) {
	verifier := must(sm9.ParseSignMasterPublicKeyPEM(ours("sign.pub")))
	check(verifier.Verify(alice, signingHid, message, ours("sm9.sig")), "sm9.sig")
	signer := must(must(pkcs8.ParseSM9SignMasterPrivateKey(der("sign.master"))).GenerateUserKey(alice, signingHid))
	check(must(pkcs8.ParseSM9SignPrivateKey(der("sign.key"))).Equal(signer), "sign.key")

	master := must(pkcs8.ParseSM9EncryptMasterPrivateKey(der("encrypt.master")))
	check(must(sm9.ParseEncryptMasterPublicKeyPEM(ours("encrypt.pub"))).Equal(master.PublicKey()), "encrypt.pub")
	key := must(pkcs8.ParseSM9EncryptPrivateKey(der("encrypt.key")))
	check(bytes.Equal(must(key.DecryptASN1(alice, ours("sm9.enc"))), message), "sm9.enc")
}

func writeSm2(message []byte) {
	key := must(sm2.GenerateKey(rand.Reader))
	write("sm2.key", must(smx509.MarshalPKCS8PrivateKey(key)))
	write("sm2.locked", must(pkcs8.MarshalPrivateKey(key, password, pkcs.NewPBESEncrypter(pkcs.SM4CBC, pkcs.NewPBKDF2Opts(pkcs.SM3, 16, 2048)))))
	write("sm2.pub", must(smx509.MarshalPKIXPublicKey(&key.PublicKey)))
	write("sm2.sig", must(key.Sign(rand.Reader, message, sm2.DefaultSM2SignerOpts)))
	write("sm2.enc", must(sm2.Encrypt(rand.Reader, &key.PublicKey, message, nil)))
}

func writeSm9(message []byte) {
	signing := must(sm9.GenerateSignMasterKey(rand.Reader))
	signer := must(signing.GenerateUserKey(alice, signingHid))
	write("sign.master", must(smx509.MarshalPKCS8PrivateKey(signing)))
	write("sign.pub", must(signing.PublicKey().MarshalASN1()))
	write("sign.key", must(smx509.MarshalPKCS8PrivateKey(signer)))
	write("sm9.sig", must(sm9.SignASN1(rand.Reader, signer, message)))

	encryption := must(sm9.GenerateEncryptMasterKey(rand.Reader))
	write("encrypt.master", must(smx509.MarshalPKCS8PrivateKey(encryption)))
	write("encrypt.pub", must(encryption.PublicKey().MarshalASN1()))
	write("encrypt.key", must(smx509.MarshalPKCS8PrivateKey(must(encryption.GenerateUserKey(alice, encryptionHid)))))
	write("sm9.enc", must(encryption.PublicKey().Encrypt(rand.Reader, alice, encryptionHid, message, nil)))
}

func main() {
	must(0, os.Chdir(os.Args[1]))
	message := must(os.ReadFile("message"))
	checkSm2(message)
	checkSm9(message)
	writeSm2(message)
	writeSm9(message)
}
