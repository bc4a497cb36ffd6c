package files

import (
	"fmt"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// FormatVersion is the version of the snapshots that this release writes. Every
// later release must still open them.
const FormatVersion = 1

const infoKind = "SnapshotInfo"

// info says when a snapshot was taken, and how far each source was read. One
// written by hand needs only takenAt.
type info struct {
	APIVersion    string                          `json:"apiVersion"`
	Kind          string                          `json:"kind"`
	FormatVersion int                             `json:"formatVersion,omitempty"`
	TakenAt       snapshot.Time                   `json:"takenAt"`
	WrittenBy     string                          `json:"writtenBy,omitempty"`
	Redacted      bool                            `json:"redacted,omitempty"`
	Target        shell.Target                    `json:"target,omitzero"`
	Sources       map[snapshot.Source]sourceState `json:"sources,omitempty"`
}

type sourceState struct {
	Read bool `json:"read"`
	// Items lets a reader notice that a file has gone missing.
	Items     int    `json:"items,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

func (i *info) checkVersion() error {
	if i.FormatVersion > FormatVersion || i.APIVersion != v1.APIVersion {
		return fmt.Errorf("the snapshot has a newer format (%s, version %d) than this release reads (version %d); upgrade with: kubectl krew upgrade",
			i.APIVersion, i.FormatVersion, FormatVersion)
	}
	return nil
}
