package conductor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"terraform-provider-agentplane/internal/transport"
)

const (
	// pageOverlap is how many rows each page repeats of the one before.
	pageOverlap = 10
	// The server builds a page in memory, conversations and all. So the first is small, and the
	// rest hold as many rows as fit in pageBytes.
	smallestPage, firstPage, largestPage = 5 * pageOverlap, 100, 1000
	pageBytes                            = 16 << 20
	// maxSearchRows bounds the time and memory that one search can take.
	maxSearchRows = 1_000_000
	// maxIdlePages ends a search whose pages bring nothing new.
	maxIdlePages = 5
	maxRowBytes  = 64 << 20
)

// ErrSearchCut means that a search began well but could not be read to its end.
var ErrSearchCut = errors.New("the search could not be read to its end")

var errRowTooLarge = fmt.Errorf("one of its rows is larger than the limit of %d MiB", maxRowBytes>>20)

// pager reads a search that the server pages by offset. Rows move while runs start or are pruned,
// so the pages overlap: one that shares a row with those before it has skipped none.
type pager[T any] struct {
	client  *Client
	request transport.Request
	id      func(T) string
}

// each visits every row once, until done says to stop after a page. It returns the server's count.
func (p pager[T]) each(ctx context.Context, visit func(T), done func() bool) (hits int, err error) {
	seen := map[string]bool{}
	size, stride := firstPage, 0
	for start, idle := 0, 0; idle < maxIdlePages && len(seen) < maxSearchRows; {
		page, err := p.read(ctx, start, size)
		if start > 0 && refusesOffset(err) {
			break
		} else if err != nil {
			return 0, err
		}
		if start > 0 && (len(page.rows) == 0 || !seen[p.id(page.rows[0])]) {
			start, idle = max(0, start-stride/2-1), idle+1
			continue
		}
		idle++
		for _, row := range page.rows {
			if id := p.id(row); !seen[id] {
				seen[id], idle = true, 0
				visit(row)
			}
		}
		if start+len(page.rows) >= page.hits || done() {
			return page.hits, nil
		}
		stride = max(len(page.rows)-pageOverlap, len(page.rows)/2)
		start += stride
		size = int(min(max(pageBytes*int64(len(page.rows))/page.bytes, smallestPage), largestPage))
	}
	return 0, fmt.Errorf("%w: it stopped after %d rows", ErrSearchCut, len(seen))
}

// refusesOffset reports the limit that an index such as Elasticsearch puts on deep pages.
func refusesOffset(err error) bool {
	_, refused := transport.AsStatus(err, http.StatusBadRequest)
	_, failed := transport.AsStatus(err, http.StatusInternalServerError)
	return refused || failed
}

type searchPage[T any] struct {
	rows  []T
	hits  int
	bytes int64
}

func (p pager[T]) read(ctx context.Context, start, size int) (page searchPage[T], err error) {
	p.request.Query.Set("start", strconv.Itoa(start))
	p.request.Query.Set("size", strconv.Itoa(size))
	p.request.MaxBytes = int64(size) * maxRowBytes
	err = p.client.send(ctx, p.request, func(reply transport.Reply) (err error) {
		page, err = decodePage[T](reply.Body, size)
		return err
	})
	return page, err
}

// decodePage takes the rows one at a time, so that only what T keeps of them stays in memory.
func decodePage[T any](body io.Reader, size int) (searchPage[T], error) {
	page := searchPage[T]{hits: -1}
	budget := &io.LimitedReader{R: body, N: maxRowBytes}
	decoder := json.NewDecoder(budget)
	notSearch := errors.New("it is not a search result")
	expect := func(delimiter json.Delim) error {
		token, err := decoder.Token()
		if err == nil && token != delimiter {
			return notSearch
		}
		return err
	}
	readRows := func() error {
		if err := expect('['); err != nil {
			return err
		}
		for decoder.More() {
			var row T
			budget.N = maxRowBytes
			if err := decoder.Decode(&row); err != nil {
				return err
			}
			if page.rows = append(page.rows, row); len(page.rows) > size {
				return errors.New("it has more rows than were asked for")
			}
		}
		return expect(']')
	}

	err := expect('{')
	for err == nil && decoder.More() {
		var key json.Token
		switch key, err = decoder.Token(); key {
		case nil:
		case "results":
			err = readRows()
		case "totalHits":
			err = decoder.Decode(&page.hits)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	if err == nil {
		err = expect('}')
	}
	page.bytes = decoder.InputOffset()
	switch {
	case budget.N == 0:
		return page, errRowTooLarge
	case err == nil && page.hits < 0:
		return page, notSearch
	}
	return page, err
}
