// Intel's multi-buffer calls: eight SM2 items, or sixteen SM4 packets with their key schedules.
#include <crypto_mb/ec_sm2.h>
#include <crypto_mb/sm4.h>

#include <array>
#include <random>

#include "timing.hpp"

constexpr int ITEMS = 8, PACKETS = SM4_LINES, PACKET_LEN = 1440;

// The package lacks GCM's header. The context is opaque here, and given ample room.
extern "C" {
mbx_status16 mbx_sm4_gcm_init_mb16(const sm4_key *const *, const int8u *const *, const int *, void *);
mbx_status16 mbx_sm4_gcm_encrypt_mb16(int8u **, const int8u *const *, const int *, void *);
mbx_status16 mbx_sm4_gcm_get_tag_mb16(int8u **, const int *, void *);
}
alignas(64) static char gcm_context[1 << 16];

// A random buffer for each lane, as the arrays of pointers that the library takes.
template <typename Word, int WORDS> struct Lanes {
  alignas(64) Word words[PACKETS][WORDS];
  Word *out[PACKETS];
  const Word *in[PACKETS];

  Lanes() {
    static std::mt19937_64 random;
    for (int i = 0; i < PACKETS; i++) {
      for (Word &word : words[i])
        word = static_cast<Word>(random());
      in[i] = out[i] = words[i];
    }
  }
};

static std::array<int, PACKETS> all(int len) {
  std::array<int, PACKETS> lens;
  lens.fill(len);
  return lens;
}

int main(int count, char **arguments) {
  static Lanes<int64u, 4> key, nonce, x, y;
  static Lanes<int8u, MESSAGE_LEN> r, s, bytes, shared, iv;
  static Lanes<int8u, PACKET_LEN> data;
  static const auto packet = all(PACKET_LEN), message = all(MESSAGE_LEN), sixteen = all(16), twelve = all(12);
  alignas(64) static mbx_sm4_key_schedule schedule, tweak_schedule;
  static const auto keys = reinterpret_cast<const sm4_key **>(bytes.in);

  const auto keygen = [] { check(!mbx_sm2_ecpublic_key_mb8(x.out, y.out, nullptr, key.in, nullptr)); };
  const auto sign = [] {
    check(!mbx_sm2_ecdsa_sign_mb8(r.out, s.out, bytes.in, sixteen.data(), bytes.in, message.data(), nonce.in,
                                  key.in, x.in, y.in, nullptr, nullptr));
  };
  const auto verify = [] {
    check(!mbx_sm2_ecdsa_verify_mb8(r.in, s.in, bytes.in, sixteen.data(), bytes.in, message.data(), x.in,
                                    y.in, nullptr, nullptr));
  };
  const auto ecdh = [] { check(!mbx_sm2_ecdh_mb8(shared.out, nonce.in, x.in, y.in, nullptr, nullptr)); };
  const auto with_keys = [](auto function, auto... more) {
    return Workload{PACKETS, [=] {
                      check(!mbx_sm4_set_key_mb16(&schedule, keys));
                      check(!function(data.out, data.in, packet.data(), &schedule, more...));
                    }};
  };
  const auto gcm = [] {
    check(!mbx_sm4_gcm_init_mb16(keys, iv.in, twelve.data(), gcm_context));
    check(!mbx_sm4_gcm_encrypt_mb16(data.out, data.in, packet.data(), gcm_context));
    check(!mbx_sm4_gcm_get_tag_mb16(shared.out, sixteen.data(), gcm_context));
  };
  const auto xts = [] {
    check(!mbx_sm4_xts_set_keys_mb16(&schedule, &tweak_schedule,
                                     reinterpret_cast<const sm4_xts_key **>(bytes.in)));
    check(!mbx_sm4_xts_encrypt_mb16(data.out, data.in, packet.data(), &schedule, &tweak_schedule, iv.in));
  };
  keygen();
  sign();
  return time_workload(count, arguments,
                       {{"sm2-keygen", {ITEMS, keygen}},
                        {"sm2-sign", {ITEMS, sign}},
                        {"sm2-verify", {ITEMS, verify}},
                        {"sm2-decrypt", {ITEMS, ecdh}},
                        {"sm4-ecb", with_keys(mbx_sm4_encrypt_ecb_mb16)},
                        {"sm4-ctr", with_keys(mbx_sm4_encrypt_ctr128_mb16, iv.out)},
                        {"sm4-cbc-decrypt", with_keys(mbx_sm4_decrypt_cbc_mb16, iv.in)},
                        {"sm4-cbc-encrypt", with_keys(mbx_sm4_encrypt_cbc_mb16, iv.in)},
                        {"sm4-gcm", {PACKETS, gcm}},
                        {"sm4-xts", {PACKETS, xts}}});
}
