// SM2's single calls, and one SM4 stream, through EVP.
#include <openssl/evp.h>

#include "timing.hpp"

alignas(64) static unsigned char data[STREAM_LEN];

static Workload stream(const char *name, bool decrypts = false) {
  static const unsigned char keys[] = "0123456789abcdeffedcba9876543210";
  EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
  check(EVP_CipherInit_ex2(cipher, EVP_CIPHER_fetch(nullptr, name, nullptr), keys, keys, !decrypts, nullptr));
  check(EVP_CIPHER_CTX_set_padding(cipher, 0));
  return {1, [=] {
            int len;
            check(EVP_CipherInit_ex2(cipher, nullptr, nullptr, keys, -1, nullptr));
            check(EVP_CipherUpdate(cipher, data, &len, data, STREAM_LEN) &&
                  EVP_CipherFinal_ex(cipher, data, &len));
          }};
}

int main(int count, char **arguments) {
  const auto generate = [] { return EVP_PKEY_Q_keygen(nullptr, nullptr, "SM2"); };
  EVP_PKEY *key = generate();
  EVP_MD_CTX *digest = EVP_MD_CTX_new();
  EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr);
  unsigned char signature[80], ciphertext[256], message[256];
  size_t signature_len, ciphertext_len;

  const auto sign = [&] {
    signature_len = sizeof signature;
    check(EVP_DigestSignInit_ex(digest, nullptr, "SM3", nullptr, nullptr, key, nullptr) == 1);
    check(EVP_DigestSign(digest, signature, &signature_len, data, MESSAGE_LEN) == 1);
  };
  const auto verify = [&] {
    check(EVP_DigestVerifyInit_ex(digest, nullptr, "SM3", nullptr, nullptr, key, nullptr) == 1);
    check(EVP_DigestVerify(digest, signature, signature_len, data, MESSAGE_LEN) == 1);
  };
  const auto encrypt = [&] {
    ciphertext_len = sizeof ciphertext;
    check(EVP_PKEY_encrypt_init(context) == 1);
    check(EVP_PKEY_encrypt(context, ciphertext, &ciphertext_len, data, MESSAGE_LEN) == 1);
  };
  const auto decrypt = [&] {
    size_t len = sizeof message;
    check(EVP_PKEY_decrypt_init(context) == 1);
    check(EVP_PKEY_decrypt(context, message, &len, ciphertext, ciphertext_len) == 1);
  };
  sign();
  encrypt();
  return time_workload(count, arguments,
                       {{"sm2-keygen", {1, [&] { EVP_PKEY_free(generate()); }}},
                        {"sm2-sign", {1, sign}},
                        {"sm2-verify", {1, verify}},
                        {"sm2-encrypt", {1, encrypt}},
                        {"sm2-decrypt", {1, decrypt}},
                        {"sm4-ecb", stream("SM4-ECB")},
                        {"sm4-ctr", stream("SM4-CTR")},
                        {"sm4-cbc-decrypt", stream("SM4-CBC", true)},
                        {"sm4-cbc-encrypt", stream("SM4-CBC")},
                        {"sm4-gcm", stream("SM4-GCM")},
                        {"sm4-xts", stream("SM4-XTS")}});
}
