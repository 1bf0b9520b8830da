import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Security;
import java.security.Signature;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import javax.crypto.Cipher;
import org.bouncycastle.asn1.nist.NISTObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.jcajce.interfaces.SM9EncMasterPrivateKey;
import org.bouncycastle.jcajce.interfaces.SM9EncMasterPublicKey;
import org.bouncycastle.jcajce.interfaces.SM9SigMasterPrivateKey;
import org.bouncycastle.jcajce.interfaces.SM9SigMasterPublicKey;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.jcajce.JcaPKCS8EncryptedPrivateKeyInfoBuilder;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEOutputEncryptorBuilder;
import org.bouncycastle.util.io.pem.PemReader;

/** Checks the files named ours.*, and writes theirs.*, with Bouncy Castle's defaults. */
class BouncyCastle {
  static final byte[] ALICE = "alice".getBytes(StandardCharsets.UTF_8);
  static final char[] PASSWORD = "secret".toCharArray();
  static final byte HID = 3;
  static byte[] message;

  public static void main(String[] arguments) throws Exception {
    Security.insertProviderAt(new BouncyCastleProvider(), 1);
    message = Files.readAllBytes(Path.of("message"));
    checkSm2();
    checkSm9();
    writeSm2();
    writeSm9();
  }

  static void checkSm2() throws Exception {
    verify("SM3withSM2", publicKey("EC", "sm2.pub"), "sm2.sig");
    decrypt("SM2", privateKey("EC", pem("sm2.key")), "sm2.enc");
    var unlock = new JcePKCSPBEInputDecryptorProviderBuilder().build(PASSWORD);
    var locked = new PKCS8EncryptedPrivateKeyInfo(pem("sm2.locked"));
    decrypt("SM2", privateKey("EC", locked.decryptPrivateKeyInfo(unlock).getEncoded()), "sm2.enc");
  }

  static void checkSm9() throws Exception {
    var verifier = (SM9SigMasterPublicKey) publicKey("SM9", "sign.pub");
    verify("SM9", verifier.getUserPublicKey(ALICE), "sm9.sig");
    var signing = (SM9SigMasterPrivateKey) privateKey("SM9", pem("sign.master"));
    checkEqual(signing.generateUserKeyPair(ALICE).getPrivate().getEncoded(), pem("sign.key"));

    var encryption = (SM9EncMasterPrivateKey) privateKey("SM9", pem("encrypt.master"));
    PrivateKey user = encryption.generateUserKeyPair(ALICE, HID).getPrivate();
    checkEqual(user.getEncoded(), pem("encrypt.key"));
    decrypt("SM9/XOR/NoPadding", user, "sm9.enc");
    var encrypter = (SM9EncMasterPublicKey) publicKey("SM9", "encrypt.pub");
    checkEqual(encrypter.getEncoded(), pem("encrypt.pub"));
  }

  static void writeSm2() throws Exception {
    var generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("sm2p256v1"));
    KeyPair pair = generator.generateKeyPair();
    write("sm2.key", pair.getPrivate().getEncoded());
    write("sm2.pub", pair.getPublic().getEncoded());
    var lock = new JcePKCSPBEOutputEncryptorBuilder(NISTObjectIdentifiers.id_aes256_CBC);
    lock.setPRF(new AlgorithmIdentifier(PKCSObjectIdentifiers.id_hmacWithSHA256));
    var locker = new JcaPKCS8EncryptedPrivateKeyInfoBuilder(pair.getPrivate());
    write("sm2.locked", locker.build(lock.build(PASSWORD)).getEncoded());
    write("sm2.sig", sign("SM3withSM2", pair.getPrivate()));
    write("sm2.enc", encrypt("SM2", pair.getPublic()));
  }

  static void writeSm9() throws Exception {
    KeyPair signing = KeyPairGenerator.getInstance("SM9-SIGN").generateKeyPair();
    KeyPair signer = ((SM9SigMasterPrivateKey) signing.getPrivate()).generateUserKeyPair(ALICE);
    writeKeys("sign", signing, signer);
    write("sm9.sig", sign("SM9", signer.getPrivate()));

    KeyPair encryption = KeyPairGenerator.getInstance("SM9-ENC").generateKeyPair();
    var master = (SM9EncMasterPrivateKey) encryption.getPrivate();
    KeyPair receiver = master.generateUserKeyPair(ALICE, HID);
    writeKeys("encrypt", encryption, receiver);
    write("sm9.enc", encrypt("SM9/XOR/NoPadding", receiver.getPublic()));
  }

  static void writeKeys(String kind, KeyPair master, KeyPair user) throws IOException {
    write(kind + ".master", master.getPrivate().getEncoded());
    write(kind + ".pub", master.getPublic().getEncoded());
    write(kind + ".key", user.getPrivate().getEncoded());
  }

  static byte[] sign(String algorithm, PrivateKey key) throws GeneralSecurityException {
    var signer = Signature.getInstance(algorithm);
    signer.initSign(key);
    signer.update(message);
    return signer.sign();
  }

  static void verify(String algorithm, PublicKey key, String name) throws Exception {
    var verifier = Signature.getInstance(algorithm);
    verifier.initVerify(key);
    verifier.update(message);
    if (!verifier.verify(Files.readAllBytes(Path.of("ours." + name)))) {
      throw new AssertionError(name + " does not verify");
    }
  }

  static byte[] encrypt(String algorithm, PublicKey key) throws GeneralSecurityException {
    var cipher = Cipher.getInstance(algorithm);
    cipher.init(Cipher.ENCRYPT_MODE, key);
    return cipher.doFinal(message);
  }

  static void decrypt(String algorithm, PrivateKey key, String name) throws Exception {
    var cipher = Cipher.getInstance(algorithm);
    cipher.init(Cipher.DECRYPT_MODE, key);
    checkEqual(cipher.doFinal(Files.readAllBytes(Path.of("ours." + name))), message);
  }

  static PrivateKey privateKey(String algorithm, byte[] der) throws GeneralSecurityException {
    return KeyFactory.getInstance(algorithm).generatePrivate(new PKCS8EncodedKeySpec(der));
  }

  static PublicKey publicKey(String algorithm, String name) throws Exception {
    return KeyFactory.getInstance(algorithm).generatePublic(new X509EncodedKeySpec(pem(name)));
  }

  static byte[] pem(String name) throws IOException {
    try (var reader = new PemReader(Files.newBufferedReader(Path.of("ours." + name)))) {
      return reader.readPemObject().getContent();
    }
  }

  static void write(String name, byte[] bytes) throws IOException {
    Files.write(Path.of("theirs." + name), bytes);
  }

  static void checkEqual(byte[] found, byte[] expected) {
    if (!Arrays.equals(found, expected)) {
      throw new AssertionError("the bytes differ");
    }
  }
}
