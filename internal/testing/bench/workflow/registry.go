package workflow

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"runtime"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// A registry takes images with their layers uncompressed. Importing them into
// an engine and pushing them from there would take longer than the workflow.
type registry struct {
	client *http.Client
	url    string
}

// push stores NAME:latest. Each layer is a tar file.
func (r registry) push(ctx context.Context, name string, config oci.ImageConfig, layers ...io.ReaderAt) error {
	manifest := oci.Manifest{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: oci.MediaTypeImageManifest}
	image := oci.Image{
		Platform: oci.Platform{OS: "linux", Architecture: runtime.GOARCH},
		Config:   config,
		RootFS:   oci.RootFS{Type: "layers"},
	}
	for _, layer := range layers {
		blob, err := r.pushBlob(ctx, name, oci.MediaTypeImageLayer, layer)
		if err != nil {
			return err
		}
		manifest.Layers = append(manifest.Layers, blob)
		image.RootFS.DiffIDs = append(image.RootFS.DiffIDs, blob.Digest)
		image.History = append(image.History, oci.History{})
	}
	text, err := json.Marshal(image)
	if err != nil {
		return err
	}
	manifest.Config, err = r.pushBlob(ctx, name, oci.MediaTypeImageConfig, bytes.NewReader(text))
	if err != nil {
		return err
	}
	text, err = json.Marshal(manifest)
	if err != nil {
		return err
	}
	_, err = r.send(ctx, http.MethodPut, r.url+"/v2/"+name+"/manifests/latest", manifest.MediaType, bytes.NewReader(text))
	return err
}

func (r registry) pushBlob(ctx context.Context, name, mediaType string, content io.ReaderAt) (oci.Descriptor, error) {
	digester := digest.SHA256.Digester()
	size, err := io.Copy(digester.Hash(), io.NewSectionReader(content, 0, math.MaxInt64))
	if err != nil {
		return oci.Descriptor{}, err
	}
	blob := oci.Descriptor{MediaType: mediaType, Digest: digester.Digest(), Size: size}
	upload, err := r.send(ctx, http.MethodPost, r.url+"/v2/"+name+"/blobs/uploads/", "application/octet-stream", nil)
	if err != nil {
		return oci.Descriptor{}, err
	}
	_, err = r.send(ctx, http.MethodPut, upload+"&digest="+blob.Digest.String(), "application/octet-stream", io.NewSectionReader(content, 0, size))
	return blob, err
}

// send returns the answer's Location.
func (r registry) send(ctx context.Context, method, url, contentType string, body io.Reader) (location string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := r.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		reason, _ := io.ReadAll(response.Body) // the status is reported either way
		return "", fmt.Errorf("the registry answered %s: %s", response.Status, bytes.TrimSpace(reason))
	}
	return response.Header.Get("Location"), nil
}
