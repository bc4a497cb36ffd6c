package manifest

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// encodingOf tells how text was saved: by its BOM, by the zero bytes of UTF-16, or
// by not being UTF-8. It is nil for plain UTF-8.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case !utf8.Valid(data):
		return charmap.Windows1252
	}
	return nil
}

func (f *File) decode(data []byte) ([]byte, error) {
	if f.encoding = encodingOf(data); f.encoding != nil {
		var err error
		if data, err = f.encoding.NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("its text encoding is not known: %w", err)
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("it is not a text file")
	}
	if bytes.IndexByte(data, '\n') < 0 {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	// Files that were joined keep their marks in the middle, and DOS tools end with ^Z.
	if joined := []byte("\n\ufeff"); bytes.Contains(data, joined) {
		data = bytes.ReplaceAll(data, joined, []byte("\n"))
	}
	return bytes.TrimSuffix(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\x1a")), nil
}

// Encode puts text back into the encoding that the file came in.
func (f *File) Encode(text []byte) ([]byte, error) {
	if f.encoding == nil {
		return text, nil
	}
	return f.encoding.NewEncoder().Bytes(text)
}
