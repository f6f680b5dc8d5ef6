"""A throwaway certificate authority."""

import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

AUTHORITY = "rig authority"


class Authority:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._lock = threading.Lock()
        self.certificate = folder / "ca.crt"
        self.certificate.write_bytes(self._sign(AUTHORITY, self._key, x509.BasicConstraints(True, None)))

    def issue(self, host: str) -> tuple[Path, Path]:
        """The certificate and key files of a server."""
        certificate, key_file = self._folder / f"{host}.crt", self._folder / f"{host}.key"
        with self._lock:
            if not certificate.exists():
                key = ec.generate_private_key(ec.SECP256R1())
                name = x509.IPAddress(ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
                certificate.write_bytes(self._sign(host, key, x509.SubjectAlternativeName([name])))
                pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
                key_file.write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
        return certificate, key_file

    def server_context(self, host: str) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue(host))
        return context

    def _sign(self, subject: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
        now = datetime.now(UTC)
        return (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={subject}"))
            .issuer_name(x509.Name.from_rfc4514_string(f"CN={AUTHORITY}"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + timedelta(days=1))
            .add_extension(extension, critical=False)
            .sign(self._key, hashes.SHA256())
            .public_bytes(serialization.Encoding.PEM)
        )
