package githubtest

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"time"
)

// maxUpload is the most that Azure takes in one request.
const maxUpload = 5000 << 20

// answerBlob is answer for blob storage, whose bodies go straight into the form in which they are kept.
func (s *Server) answerBlob(rt route, r *request) (reply, error) {
	if r.Method != http.MethodPut {
		return s.intercept(rt, r)
	}
	// In a request that has crossed no socket, 0 with a body means unknown too.
	hasBody := r.Body != nil && r.Body != http.NoBody
	switch {
	case r.ContentLength < 0 || (r.ContentLength == 0 && hasBody && r.RequestURI == ""):
		return storageError(http.StatusLengthRequired, "MissingContentLengthHeader", "An upload must have a Content-Length."), nil
	case r.ContentLength > maxUpload:
		return storageError(http.StatusRequestEntityTooLarge, "RequestBodyTooLarge", "One request can carry at most 5000 MiB."), nil
	}
	var err error
	r.upload, err = readChunks(r.Body, r.ContentLength)
	if err != nil {
		return reply{}, err
	}
	return s.intercept(rt, r)
}

func (s *Server) upload(r *request, b *blob) reply {
	if b.sealed {
		return storageError(http.StatusConflict, "BlobImmutableDueToPolicy", "The upload has been finalized.")
	}
	query := r.URL.Query()
	switch query.Get("comp") {
	case "":
		if r.Header.Get("X-Ms-Blob-Type") != "BlockBlob" {
			return storageError(http.StatusBadRequest, "MissingRequiredHeader", "The request must have x-ms-blob-type: BlockBlob.")
		}
		return s.commit(b, r.upload, nil)
	case "block":
		if query.Get("blockid") == "" {
			return storageError(http.StatusBadRequest, "MissingRequiredQueryParameter", "The query must have a blockid.")
		}
		b.staged[query.Get("blockid")] = r.upload
		return storageReply(http.StatusCreated)
	case "blocklist":
		return s.putBlockList(r, b)
	}
	return storageError(http.StatusBadRequest, "InvalidQueryParameterValue", "The parameter comp must be block or blocklist.")
}

func (s *Server) putBlockList(r *request, b *blob) reply {
	var list struct {
		XMLName xml.Name `xml:"BlockList"`
		Blocks  []struct {
			XMLName xml.Name
			ID      string `xml:",chardata"`
		} `xml:",any"`
	}
	if xml.NewDecoder(r.upload.reader()).Decode(&list) != nil {
		return storageError(http.StatusBadRequest, "InvalidXmlDocument", "The body must be a BlockList.")
	}
	var content chunks
	blocks := map[string]chunks{}
	for _, listed := range list.Blocks {
		block, found := b.block(listed.XMLName.Local, listed.ID)
		if !found {
			return storageError(http.StatusBadRequest, "InvalidBlockList", "The list names a block that was not uploaded.")
		}
		blocks[listed.ID] = block
		content.add(block.pieces...)
	}
	return s.commit(b, content, blocks)
}

// block finds what an element of a block list names.
func (b *blob) block(element, id string) (chunks, bool) {
	staged, isStaged := b.staged[id]
	if isStaged && (element == "Latest" || element == "Uncommitted") {
		return staged, true
	}
	committed, isCommitted := b.committed[id]
	return committed, isCommitted && (element == "Latest" || element == "Committed")
}

// commit replaces a blob's content. As on Azure, the ETag changes even if the bytes do not.
func (s *Server) commit(b *blob, content chunks, blocks map[string]chunks) reply {
	b.content = content
	b.committed = blocks
	clear(b.staged)
	b.etag = fmt.Sprintf(`"0x8DE%012X"`, s.nextID())
	b.modified = time.Now()
	return b.reply(http.StatusCreated)
}
