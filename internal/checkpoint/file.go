// Package checkpoint reads and writes the library's files.
//
// A file is the line "weakentropy KIND VERSION", a gob of one of this package's wire structs,
// and the SHA-256 of both. The field names of the wire structs are the format: a field may
// be added, and none may be renamed or change its meaning without a migration.
package checkpoint

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/weakentropy/weakentropy/internal/atomicfile"
)

const (
	// version is written, and versions from oldestVersion on are read.
	version, oldestVersion = 3, 2
	maxFileSize            = 1 << 32
)

// Content is the content of a file.
type Content interface {
	Run | Model | Sampler
	getKind() string
}

func (Run) getKind() string     { return "checkpoint" }
func (Model) getKind() string   { return "model" }
func (Sampler) getKind() string { return "snapshot" }

// Encode returns the bytes of a file.
func Encode[T Content](content T) ([]byte, error) {
	buffer := bytes.NewBufferString(fmt.Sprintf("weakentropy %s %d\n", content.getKind(), version))
	if err := gob.NewEncoder(buffer).Encode(content); err != nil {
		return nil, err
	}
	if size := int64(buffer.Len()) + sha256.Size; size > maxFileSize {
		return nil, fmt.Errorf("the %s has %d bytes, and the limit is %d; use a smaller model", content.getKind(), size, int64(maxFileSize))
	}
	sum := sha256.Sum256(buffer.Bytes())
	return append(buffer.Bytes(), sum[:]...), nil
}

// Decode is the inverse of [Encode]. It migrates older versions.
func Decode[T Content](file io.Reader) (content T, err error) {
	hash, reader := sha256.New(), bufio.NewReader(io.LimitReader(file, maxFileSize))
	header, _ := reader.ReadSlice('\n') // Any failure leaves a header that does not match.
	var fileVersion int
	if _, err := fmt.Sscanf(string(header), "weakentropy "+content.getKind()+" %d\n", &fileVersion); err != nil {
		return content, fmt.Errorf("it is not a weakentropy %s; check the path", content.getKind())
	}
	if fileVersion < oldestVersion || fileVersion > version {
		return content, fmt.Errorf("it has format version %d and this release reads %d to %d; upgrade the library for a later version",
			fileVersion, oldestVersion, version)
	}
	hash.Write(header)
	rest, err := io.ReadAll(reader)
	if err != nil {
		return content, err
	}
	end := max(0, len(rest)-sha256.Size)
	if hash.Write(rest[:end]); !bytes.Equal(hash.Sum(nil), rest[end:]) {
		return content, errors.New("it is truncated or damaged; use another copy")
	}
	decoder := gob.NewDecoder(bytes.NewReader(rest[:end]))
	if run, isRun := any(&content).(*Run); isRun && fileVersion == 2 {
		*run, err = decodeRunVersion2(decoder)
	} else {
		err = decoder.Decode(&content)
	}
	return content, err
}

// Read reads a file.
func Read[T Content](path string) (content T, err error) {
	file, err := os.Open(path)
	if err == nil {
		content, err = decodeFile[T](file)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return content, fmt.Errorf("train: reading %s: %w", path, err)
	}
	return content, nil
}

func decodeFile[T Content](file *os.File) (content T, err error) {
	info, err := file.Stat()
	if err != nil {
		return content, err
	}
	if info.Size() > maxFileSize {
		return content, fmt.Errorf("it has %d bytes, and no %s has over %d; check the path", info.Size(), content.getKind(), int64(maxFileSize))
	}
	return Decode[T](file)
}

// Write replaces a file atomically: whenever the process dies, the path holds the old
// content or the new.
func Write[T Content](path string, content T) error {
	data, err := Encode(content)
	if err == nil {
		err = atomicfile.Write(path, data)
	}
	if err != nil {
		return fmt.Errorf("train: writing %s: %w", path, err)
	}
	return nil
}
