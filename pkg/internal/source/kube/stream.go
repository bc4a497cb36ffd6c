package kube

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// streamPage reads one page of a built-in kind, an item at a time. The watch cache answers with a whole list whatever
// the limit, and client-go would hold all of that in memory twice. The time limit applies to each item.
func (c *Client) streamPage(
	parent context.Context, request *rest.Request, slot snapshot.Slot, resource *snapshot.Resource,
) (next string, err error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	timeout := c.nextTimeout()
	idle := time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
	defer idle.Stop()
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			err = context.DeadlineExceeded
		}
		c.noteOutcome(err)
	}()
	if timeout == 0 {
		return "", context.DeadlineExceeded
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = body.Close() }() // Nothing was written.

	var previous *corev1.Pod
	put := func(fact snapshot.Fact) {
		idle.Reset(timeout)
		fact = trim(fact)
		if pod, isPod := fact.(*corev1.Pod); isPod {
			if previous != nil {
				shareEqual(pod, previous)
			}
			previous = pod
		}
		slot.Put(fact)
	}
	in := bufio.NewReader(body)
	if start, _ := in.Peek(len(protobufMagic)); !bytes.Equal(start, protobufMagic) {
		return decodeWhole(in, resource, put)
	}
	return decodeProtobuf(in, slot, put)
}

// decodeWhole is for a proxy or a server that answers in JSON.
func decodeWhole(in io.Reader, resource *snapshot.Resource, put func(snapshot.Fact)) (next string, err error) {
	data, err := io.ReadAll(in)
	if err != nil {
		return "", err
	}
	list, err := scheme.Scheme.New(resource.GroupVersion().WithKind(resource.Kind + "List"))
	if err != nil {
		return "", err
	}
	if err := runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), data, list); err != nil {
		return "", err
	}
	page, err := meta.ListAccessor(list)
	if err != nil {
		return "", err
	}
	return page.GetContinue(), meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		fact, isFact := item.(snapshot.Fact)
		if !isFact {
			return errors.New("the list holds something that is not an object")
		}
		put(fact)
		return nil
	})
}

// A list in protobuf is these four bytes and an envelope. Field 2 of the envelope is the list, in which field 1 is
// the metadata and each field 2 an item. Every field has a length.
// Source: https://kubernetes.io/docs/reference/using-api/api-concepts/#protobuf-encoding
var protobufMagic = []byte("k8s\x00")

const (
	envelopeBodyField = 2
	listMetaField     = 1
	listItemField     = 2
	// maxItemBytes is far above the 1.5 MiB that etcd stores.
	maxItemBytes = 64 << 20
)

func decodeProtobuf(in *bufio.Reader, slot snapshot.Slot, put func(snapshot.Fact)) (next string, err error) {
	if _, err := in.Discard(len(protobufMagic)); err != nil {
		return "", err
	}
	field, length, err := readHeader(in)
	for err == nil && field != envelopeBodyField {
		if _, err = io.CopyN(io.Discard, in, length); err == nil {
			field, length, err = readHeader(in)
		}
	}
	if err != nil {
		return "", cutShort(err)
	}
	limited := &io.LimitedReader{R: in, N: length}
	var listMeta metav1.ListMeta
	var data []byte
	for list := bufio.NewReader(limited); limited.N > 0 || list.Buffered() > 0; {
		if field, length, err = readHeader(list); err != nil {
			return "", cutShort(err)
		}
		if length > maxItemBytes {
			return "", fmt.Errorf("the API server sent an object of %d bytes", length)
		}
		data = slices.Grow(data[:0], int(length))[:length]
		if _, err := io.ReadFull(list, data); err != nil {
			return "", cutShort(err)
		}
		switch field {
		case listMetaField:
			err = listMeta.Unmarshal(data)
		case listItemField:
			fact := slot.New()
			if err = fact.(interface{ Unmarshal([]byte) error }).Unmarshal(data); err == nil {
				put(fact)
			}
		}
		if err != nil {
			return "", err
		}
	}
	// Reading to the end lets the connection be used again.
	_, err = io.Copy(io.Discard, in)
	return listMeta.Continue, err
}

func readHeader(in io.ByteReader) (field uint64, length int64, err error) {
	const lengthDelimited = 2
	tag, err := binary.ReadUvarint(in)
	if err != nil {
		return 0, 0, err
	}
	size, err := binary.ReadUvarint(in)
	if err == nil && (tag&7 != lengthDelimited || int64(size) < 0) {
		err = errors.New("the API server's answer is not a list in protobuf")
	}
	return tag >> 3, int64(size), err
}

// cutShort keeps a list that ends early from looking complete.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
