package lab

import (
	"context"
	"net/http"
	"regexp"
)

// A name is letters, digits, - and _, and starts with a letter or a digit.
var profileName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$`)

// admitProfile refuses the profiles that EKS refuses. The messages about selectors, subnets, trust and a change in
// progress are EKS's own, from public reports. The others are the lab's words.
func (c *cloud) admitProfile(ctx context.Context, p Profile) error {
	settings := c.current()
	if err := validateProfile(p, settings); err != nil {
		return err
	}
	statuses := c.profileStatuses()
	if _, exists := statuses[p.Name]; exists {
		return eksError(http.StatusConflict, "A Fargate Profile already exists with this name in this cluster.")
	}
	if err := c.refuseSecondChange("create", p.Name); err != nil {
		return err
	}
	if len(statuses) >= settings.ProfileQuota {
		return &awsError{http.StatusBadRequest, "ResourceLimitExceededException",
			"The cluster has reached its quota of Fargate profiles."}
	}
	trusted, err := c.trustsFargate(ctx, p.Role)
	if err != nil {
		return err
	}
	if !trusted {
		return eksError(http.StatusBadRequest,
			"Misconfigured PodExecutionRole Trust Policy; Please add the %s Service Principal", fargatePrincipal)
	}
	for _, subnet := range p.Subnets {
		public, err := c.isPublic(ctx, subnet)
		if err != nil {
			return err
		}
		if public {
			return eksError(http.StatusBadRequest, "Subnet %s provided in Fargate Profile is not a private subnet", subnet)
		}
	}
	return nil
}

func validateProfile(p Profile, settings Settings) error {
	switch {
	case !profileName.MatchString(p.Name):
		return eksError(http.StatusBadRequest, "The Fargate profile name must match %s", profileName)
	case len(p.Selectors) == 0:
		return eksError(http.StatusBadRequest, "Request contains no Selectors")
	case len(p.Selectors) > settings.SelectorQuota:
		return eksError(http.StatusBadRequest, "Request contains more than %d Selectors", settings.SelectorQuota)
	}
	for _, selector := range p.Selectors {
		if selector.Namespace == "" {
			return eksError(http.StatusBadRequest, "A Selector has no namespace")
		}
		if len(selector.Labels) > settings.LabelQuota {
			return eksError(http.StatusBadRequest, "A Selector contains more than %d labels", settings.LabelQuota)
		}
	}
	return validateTags(p.Tags)
}

// refuseSecondChange lets one profile at a time be CREATING or DELETING.
func (c *cloud) refuseSecondChange(verb, name string) error {
	for other, status := range c.profileStatuses() {
		if status == creating || status == deleting {
			return eksError(http.StatusConflict,
				"Cannot %s Fargate Profile %s because cluster %s currently has Fargate profile %s in status %s",
				verb, name, ClusterName, other, status)
		}
	}
	return nil
}
