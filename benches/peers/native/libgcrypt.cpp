// One SM4 stream, in place, under a key that is already expanded.
#include <gcrypt.h>

#include "timing.hpp"

alignas(64) static unsigned char data[STREAM_LEN];

static Workload stream(int mode, bool decrypts = false) {
  static const char keys[] = "0123456789abcdeffedcba9876543210";
  gcry_cipher_hd_t cipher;
  check(!gcry_cipher_open(&cipher, GCRY_CIPHER_SM4, mode, 0));
  check(!gcry_cipher_setkey(cipher, keys, mode == GCRY_CIPHER_MODE_XTS ? 32 : 16));
  return {
      1, [=] {
        const bool has_tag = mode == GCRY_CIPHER_MODE_GCM;
        if (mode != GCRY_CIPHER_MODE_ECB)
          check(!gcry_cipher_setiv(cipher, keys, has_tag ? 12 : 16));
        check(!(decrypts ? gcry_cipher_decrypt : gcry_cipher_encrypt)(cipher, data, STREAM_LEN, nullptr, 0));
        char tag[16];
        if (has_tag)
          check(!gcry_cipher_gettag(cipher, tag, sizeof tag));
      }};
}

int main(int count, char **arguments) {
  check(gcry_check_version(nullptr));
  return time_workload(count, arguments,
                       {{"sm4-ecb", stream(GCRY_CIPHER_MODE_ECB)},
                        {"sm4-ctr", stream(GCRY_CIPHER_MODE_CTR)},
                        {"sm4-cbc-decrypt", stream(GCRY_CIPHER_MODE_CBC, true)},
                        {"sm4-cbc-encrypt", stream(GCRY_CIPHER_MODE_CBC)},
                        {"sm4-gcm", stream(GCRY_CIPHER_MODE_GCM)},
                        {"sm4-xts", stream(GCRY_CIPHER_MODE_XTS)}});
}
