package pdf

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"hash"
	"slices"
)

// Many files are encrypted with an empty password, and every viewer opens them without asking.
// Those are read here. The format decides the ciphers.

var errPassword = errors.New("it is locked with a password or a certificate; save a copy without one")

// emptyPassword is what the standard pads a password with.
const emptyPassword = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08" +
	"\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"

// A decrypter holds a file's key. A nil one leaves data as it is.
type decrypter struct {
	key                        []byte
	streamMethod, stringMethod string // V2 for RC4, AESV2 or AESV3; anything else is not encrypted
}

// unlock sets the cipher if the file has one, and gives up if that needs a password.
func (o *objects) unlock() {
	settings := o.get(o.trailer, "Encrypt")
	if settings.kind != dictionary {
		return
	}
	d := &decrypter{streamMethod: "V2", stringMethod: "V2"}
	if o.get(settings, "V").int() >= 4 {
		method := func(use string) string {
			return string(o.get(settings, "CF", string(o.get(settings, use).bytes), "CFM").bytes)
		}
		d.streamMethod, d.stringMethod = method("StmF"), method("StrF")
	}
	switch revision := o.get(settings, "R").int(); {
	case !o.get(settings, "Filter").is("Standard"):
	case revision >= 5:
		d.key = modernKey(o.get(settings, "U").bytes, o.get(settings, "UE").bytes, revision)
	default:
		d.key = o.legacyKey(settings, revision)
	}
	if d.key == nil {
		panic(failure{errPassword})
	}
	o.cipher = d
	o.forget()
}

// legacyKey returns the key of revisions 2 to 4, or nil if the password is not empty.
func (o *objects) legacyKey(settings value, revision int) []byte {
	var id []byte
	if ids := o.list(o.trailer.entry("ID")); len(ids) > 0 {
		id = ids[0].bytes
	}
	owner := o.get(settings, "O").bytes
	permissions := binary.LittleEndian.AppendUint32(nil, uint32(int64(o.get(settings, "P").number)))
	seed := slices.Concat([]byte(emptyPassword), owner[:min(len(owner), 32)], permissions, id)
	if revision == 4 && o.get(settings, "EncryptMetadata").is("false") {
		seed = append(seed, 0xff, 0xff, 0xff, 0xff)
	}
	sum := md5.Sum(seed)

	size, rounds, check := 5, 1, []byte(emptyPassword)
	if revision >= 3 {
		size = min(max(o.get(settings, "Length").int()/8, size), md5.Size)
		if revision == 4 {
			size = md5.Size
		}
		for range 50 {
			sum = md5.Sum(sum[:size])
		}
		digest := md5.Sum(slices.Concat(check, id))
		rounds, check = 20, digest[:]
	}
	for round := range rounds {
		key := bytes.Clone(sum[:size])
		for i := range key {
			key[i] ^= byte(round)
		}
		check = applyRC4(key, check)
	}
	if !bytes.HasPrefix(o.get(settings, "U").bytes, check) {
		return nil
	}
	return sum[:size]
}

// modernKey returns the key of revisions 5 and 6, or nil if the password is not empty.
func modernKey(user, wrappedKey []byte, revision int) []byte {
	if len(user) < 48 || len(wrappedKey) < 32 || !bytes.Equal(hashSalt(user[32:40], revision), user[:32]) {
		return nil
	}
	return decryptCBC(hashSalt(user[40:48], revision), make([]byte, aes.BlockSize), wrappedKey[:32])
}

// hashSalt is algorithm 2.B of ISO 32000-2, for an empty password.
func hashSalt(salt []byte, revision int) []byte {
	first := sha256.Sum256(salt)
	key := first[:]
	for round := 1; revision >= 6; round++ {
		data := bytes.Repeat(key, 64)
		block, _ := aes.NewCipher(key[:16]) // the size is right
		cipher.NewCBCEncrypter(block, key[16:32]).CryptBlocks(data, data)
		choice := 0
		for _, b := range data[:16] {
			choice += int(b)
		}
		h := []func() hash.Hash{sha256.New, sha512.New384, sha512.New}[choice%3]()
		h.Write(data)
		key = h.Sum(nil)
		if round >= 64 && int(data[len(data)-1]) <= round-32 {
			break
		}
	}
	return key[:32]
}

func (d *decrypter) stream(data []byte, s value) []byte {
	if d == nil || s.entry("Type").is("XRef") {
		return data
	}
	return d.decrypt(data, d.streamMethod, s)
}

// strings decrypts the strings in v, which belongs to the object that label names.
func (d *decrypter) strings(v, label value) value {
	if d == nil {
		return v
	}
	if v.kind == text {
		v.bytes = d.decrypt(v.bytes, d.stringMethod, label)
	}
	for i, item := range v.items {
		v.items[i] = d.strings(item, label)
	}
	return v
}

func (d *decrypter) decrypt(data []byte, method string, label value) []byte {
	id, gen := label.id, label.gen
	seed := slices.Concat(d.key, []byte{byte(id), byte(id >> 8), byte(id >> 16), byte(gen), byte(gen >> 8)})
	switch method {
	case "V2":
		key := md5.Sum(seed)
		return applyRC4(key[:min(len(seed), md5.Size)], data)
	case "AESV2":
		key := md5.Sum(append(seed, "sAlT"...))
		return decryptAES(key[:], data)
	case "AESV3":
		return decryptAES(d.key, data)
	}
	return data
}

func applyRC4(key, data []byte) []byte {
	c, _ := rc4.NewCipher(key) // its size is between 5 and 16
	out := make([]byte, len(data))
	c.XORKeyStream(out, data)
	return out
}

// decryptAES takes data that begins with its initialisation vector and ends in padding.
func decryptAES(key, data []byte) []byte {
	if len(data) < 2*aes.BlockSize {
		return nil
	}
	out := decryptCBC(key, data[:aes.BlockSize], data[aes.BlockSize:len(data)-len(data)%aes.BlockSize])
	return out[:len(out)-min(int(out[len(out)-1]), aes.BlockSize)]
}

func decryptCBC(key, iv, data []byte) []byte {
	block, err := aes.NewCipher(key)
	if err != nil {
		giveUp("it is damaged (%w)", err)
	}
	out := make([]byte, len(data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(out, data)
	return out
}
