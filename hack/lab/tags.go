package lab

import (
	"context"
	"maps"
	"net/http"
	"regexp"
	"strings"
)

const maxTags = 50

// The lengths are EKS's. The characters are those that every AWS service accepts, which may be fewer than EKS does.
var (
	tagKey   = regexp.MustCompile(`^[\pL\pN\pZ_.:/=+@-]{1,128}$`)
	tagValue = regexp.MustCompile(`^[\pL\pN\pZ_.:/=+@-]{0,256}$`)
)

func validateTags(tags map[string]string) error {
	if len(tags) > maxTags {
		return eksError(http.StatusBadRequest, "A resource can have at most %d tags", maxTags)
	}
	for key, value := range tags {
		switch {
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			return eksError(http.StatusBadRequest, "The tag key %q has the reserved prefix aws:", key)
		case !tagKey.MatchString(key):
			return eksError(http.StatusBadRequest, "The tag key %q must match %s", key, tagKey)
		case !tagValue.MatchString(value):
			return eksError(http.StatusBadRequest, "The value of the tag %q must match %s", key, tagValue)
		}
	}
	return nil
}

func (c *cloud) listTags(ctx context.Context, call Call) ([]byte, error) {
	return c.serveTags(ctx, call, func(p *profile) (object, error) { return object{"tags": p.tags}, nil })
}

func (c *cloud) tagResource(ctx context.Context, call Call) ([]byte, error) {
	var input struct{ Tags map[string]string }
	if err := call.decode(&input); err != nil {
		return nil, err
	}
	return c.serveTags(ctx, call, func(p *profile) (object, error) {
		if maps.Copy(p.tags, input.Tags); len(p.tags) > maxTags {
			return nil, validateTags(p.tags)
		}
		return object{}, validateTags(input.Tags)
	})
}

func (c *cloud) untagResource(ctx context.Context, call Call) ([]byte, error) {
	return c.serveTags(ctx, call, func(p *profile) (object, error) {
		for _, key := range call.Params["tagKeys"] {
			delete(p.tags, key)
		}
		return object{}, nil
	})
}

// serveTags gives serve a copy of the profile with the call's ARN, and keeps the copy unless serve fails.
// The tags of other resources are moto's.
func (c *cloud) serveTags(ctx context.Context, call Call, serve func(*profile) (object, error)) ([]byte, error) {
	arn := call.segment(1)
	if !strings.Contains(arn, ":fargateprofile/") {
		return c.forward(ctx, call)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, p := range c.profiles {
		if p.arn != arn {
			continue
		}
		p.tags = map[string]string{}
		maps.Copy(p.tags, c.profiles[name].tags)
		output, err := serve(&p)
		if err != nil {
			return nil, err
		}
		c.profiles[name] = p
		return call.encode(output)
	}
	return nil, &awsError{http.StatusNotFound, "NotFoundException", "Resource was not found"}
}
