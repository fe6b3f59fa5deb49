"""Keys, against what OpenSSL's command makes of the same files."""

import subprocess
import tempfile
import unittest
from hashlib import sha256
from pathlib import Path

from keys import read_key, read_samples
from tfm_keys import otp_values


class Keys(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def openssl(self, words):
        command = ["openssl", *words.split()]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True).stdout

    def test_a_sample_is_known_in_any_encoding(self):
        self.openssl("ecparam -name prime256v1 -genkey -noout -out sample.pem")
        self.openssl("ecparam -name prime256v1 -genkey -noout -out other.key")
        self.openssl("pkey -in sample.pem -out pkcs8.key")
        self.openssl("pkey -in sample.pem -pubout -out public.key")
        self.openssl("pkey -in other.key -aes128 -passout pass:secret -out locked.key")
        windows = (self.folder / "sample.pem").read_bytes().replace(b"\n", b"\r\n")
        (self.folder / "windows.key").write_bytes(windows)

        (sample,) = read_samples([self.folder])
        same = {path.stem for path in self.folder.glob("*.key") if sample.equals(read_key(path))}
        self.assertEqual(same, {"pkcs8", "public", "windows"})
        der = self.openssl("pkey -in sample.pem -pubout -outform DER")
        self.assertTrue(sample.is_in(b"code" + der + b"code"))
        self.assertFalse(read_key(self.folder / "other.key").is_in(der))

    def test_the_bootloader_gets_each_keys_hash_and_secrets_of_its_own(self):
        pems, hashes = [], []
        for name in ("s.pem", "ns.pem"):
            self.openssl(f"genrsa -out {name} 2048")
            pems.append((self.folder / name).read_bytes())
            der = self.openssl(f"rsa -in {name} -RSAPublicKey_out -outform DER")
            hashes.append(sha256(der).digest())

        values = otp_values(*pems)
        self.assertEqual([values["SECURE_KEY_HASH"], values["NON_SECURE_KEY_HASH"]], hashes)
        self.assertTrue(read_key(self.folder / "s.pem").is_in(hashes[0]))
        self.assertEqual(len(set(values.values())), len(values))
        self.assertEqual(values, otp_values(*pems))
        self.assertNotEqual(values["UNIQUE_KEY"], otp_values(*reversed(pems))["UNIQUE_KEY"])
