package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"strings"
)

const clusterPath = "/clusters/" + ClusterName

var eksOperations = map[string]string{
	"GET clusters":                                "ListClusters",
	"POST clusters":                               "CreateCluster",
	"GET clusters/*":                              "DescribeCluster",
	"POST clusters/*/update-config":               "UpdateClusterConfig",
	"GET clusters/*/updates/*":                    "DescribeUpdate",
	"GET clusters/*/fargate-profiles":             "ListFargateProfiles",
	"POST clusters/*/fargate-profiles":            "CreateFargateProfile",
	"GET clusters/*/fargate-profiles/*":           "DescribeFargateProfile",
	"DELETE clusters/*/fargate-profiles/*":        "DeleteFargateProfile",
	"GET clusters/*/node-groups":                  "ListNodegroups",
	"POST clusters/*/node-groups":                 "CreateNodegroup",
	"GET clusters/*/node-groups/*":                "DescribeNodegroup",
	"POST clusters/*/node-groups/*/update-config": "UpdateNodegroupConfig",
	"GET clusters/*/addons":                       "ListAddons",
	"GET clusters/*/addons/*":                     "DescribeAddon",
	"POST clusters/*/addons/*/update":             "UpdateAddon",
	"GET clusters/*/access-entries":               "ListAccessEntries",
	"POST clusters/*/access-entries":              "CreateAccessEntry",
	"GET clusters/*/access-entries/*":             "DescribeAccessEntry",
	"DELETE clusters/*/access-entries/*":          "DeleteAccessEntry",
	"GET clusters/*/pod-identity-associations":    "ListPodIdentityAssociations",

	"GET clusters/*/pod-identity-associations/*":    "DescribePodIdentityAssociation",
	"DELETE clusters/*/pod-identity-associations/*": "DeletePodIdentityAssociation",

	"GET tags/*":    "ListTagsForResource",
	"POST tags/*":   "TagResource",
	"DELETE tags/*": "UntagResource",
}

// eksOperation names a REST call. In EKS's paths every second segment is a name.
func eksOperation(method, path string) string {
	segments := strings.Split(strings.Trim(path, "/"), "/")
	for i := 1; i < len(segments); i += 2 {
		segments[i] = "*"
	}
	route := method + " " + strings.Join(segments, "/")
	return cmp.Or(eksOperations[route], route)
}

// segment returns a part of the path, counting from 0, or "".
func (c Call) segment(i int) string {
	segments := strings.Split(strings.Trim(c.Path, "/"), "/")
	if i >= len(segments) {
		return ""
	}
	if plain, err := url.PathUnescape(segments[i]); err == nil {
		return plain
	}
	return segments[i]
}

// resourceName returns the profile, group, add-on, update or principal in the path.
func (c Call) resourceName() string { return c.segment(3) }

func eksCall(method, path string, input any) (Call, error) {
	call := Call{Action: "eks:" + eksOperation(method, path), Region: Region, Method: method, Path: path, service: "eks"}
	if input == nil {
		return call, nil
	}
	var err error
	call.Body, err = json.Marshal(input)
	return call, err
}

// amend forwards a call, and overwrites fields of the one object in its reply.
func (c *cloud) amend(ctx context.Context, call Call, fields object) ([]byte, error) {
	body, err := c.forward(ctx, call)
	if err != nil {
		return nil, err
	}
	var document map[string]object
	if err := json.Unmarshal(body, &document); err != nil {
		return nil, err
	}
	for _, resource := range document {
		maps.Copy(resource, fields)
	}
	return json.Marshal(document)
}

func (c *cloud) describeCluster(ctx context.Context, call Call) ([]byte, error) {
	s := c.current()
	return c.amend(ctx, call, object{
		"version":            s.Version,
		"endpoint":           cmp.Or(s.Endpoint, call.endpoint),
		"resourcesVpcConfig": s.VPCConfig,
		"accessConfig":       object{"authenticationMode": s.AuthenticationMode},
	})
}

func (c *cloud) updateClusterConfig(_ context.Context, call Call) ([]byte, error) {
	// Decoding over the present values changes only the fields that are given.
	input := struct{ ResourcesVpcConfig VPCConfig }{c.current().VPCConfig}
	if err := call.decode(&input); err != nil {
		return nil, err
	}
	return c.beginUpdate(&update{Type: "EndpointAccessUpdate"}, func(context.Context) error {
		c.set(func(s *Settings) { s.VPCConfig = input.ResourcesVpcConfig })
		return nil
	})
}

func health(issues []Issue) object { return object{"issues": append([]Issue{}, issues...)} }
