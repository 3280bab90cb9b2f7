package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
)

// Helm keeps each revision of a release in a Secret. Pinion's record of it is in that Secret's labels, beside names.AddonLabel.
const (
	variableLabel, stageLabel, digestLabel = "pinion.io/variable", "pinion.io/stage", "pinion.io/digest"
	// provenLabel has the revision's own number once its pods have run. Helm copies labels to the next revision.
	provenLabel = "pinion.io/proven"
	// takenOverLabel marks a release whose objects may be older than itself.
	takenOverLabel = "pinion.io/taken-over"
	// retiredLabel has the time from which no new pod needs the add-on.
	retiredLabel               = "pinion.io/retired"
	versionPrefix, fixedPrefix = "version.pinion.io/", "fixed.pinion.io/"
)

// A label's value can hold no slash, plus or colon.
var toLabel, fromLabel = strings.NewReplacer("/", "_s_", "+", "_p_", ":", "_c_"), strings.NewReplacer("_s_", "/", "_p_", "+", "_c_", ":")

// Recorded is a value as Fixed gives it back. One that no label can hold is its digest.
func Recorded(value string) string {
	if len(validation.IsValidLabelValue(toLabel.Replace(value))) > 0 {
		return fmt.Sprintf("sha256-%.8x", sha256.Sum256([]byte(value)))
	}
	return value
}

// Release is what the cluster has under one name.
type Release struct {
	Name, Namespace string
	// revisions are from the oldest to the newest.
	revisions []revision
}

type revision struct {
	secret  string
	number  int
	created time.Time
	labels  map[string]string
}

func (r revision) proven() bool {
	return r.labels[provenLabel] == strconv.Itoa(r.number) && r.labels["status"] != "failed"
}

func (r Release) newest() revision { return r.revisions[len(r.revisions)-1] }

// Ours is false for a release that someone else has installed.
func (r Release) Ours() bool { return r.Exists() && r.newest().labels[names.AddonLabel] != "" }

// Exists is false for the zero value.
func (r Release) Exists() bool { return len(r.revisions) > 0 }

// Variable is the one that turned it on.
func (r Release) Variable() string { return r.newest().labels[variableLabel] }

// Stage is the one in which it was installed.
func (r Release) Stage() addon.Stage { return addon.Stage(r.newest().labels[stageLabel]) }

// Versions returns, by variable, those with which it last worked.
func (r Release) Versions() map[string]string { return r.recorded(versionPrefix) }

// Fixed does the same for what cannot change.
func (r Release) Fixed() map[string]string { return r.recorded(fixedPrefix) }

func (r Release) recorded(prefix string) map[string]string {
	values := map[string]string{}
	for key, value := range r.lastWorking().labels {
		if variable, ok := strings.CutPrefix(key, prefix); ok {
			values[variable] = fromLabel.Replace(value)
		}
	}
	return values
}

// lastWorking is the newest revision that has been seen to run, or that someone else had deployed. It may be the zero value.
func (r Release) lastWorking() revision {
	for _, each := range slices.Backward(r.revisions) {
		if status := each.labels["status"]; each.proven() || each.labels[names.AddonLabel] == "" && (status == "deployed" || status == "superseded") {
			return each
		}
	}
	return revision{}
}

// Releases are a cluster's, with the most recently installed first.
type Releases []Release

// Of returns the release that an add-on would be, or the zero value.
func (all Releases) Of(namespace, name string) Release {
	if i := slices.IndexFunc(all, func(r Release) bool { return r.Namespace == namespace && r.Name == name }); i >= 0 {
		return all[i]
	}
	return Release{}
}

// List reads the labels of every release's revisions, and none of their content.
func List(ctx context.Context, c *apiclient.Client) (all Releases, err error) {
	found := map[[2]string][]revision{}
	secrets := c.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	err = apiclient.Each(ctx, secrets.List, metav1.ListOptions{LabelSelector: "owner=helm"}, func(secret *metav1.PartialObjectMetadata) error {
		key := [2]string{secret.Namespace, secret.Labels["name"]}
		number, _ := strconv.Atoi(secret.Labels["version"])
		found[key] = append(found[key], revision{secret.Name, number, secret.CreationTimestamp.Time, secret.Labels})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing Helm's releases: %w", err)
	}
	for key, revisions := range found {
		slices.SortFunc(revisions, func(a, b revision) int { return a.number - b.number })
		all = append(all, Release{Namespace: key[0], Name: key[1], revisions: revisions})
	}
	slices.SortFunc(all, func(a, b Release) int {
		return cmp.Or(b.revisions[0].created.Compare(a.revisions[0].created), strings.Compare(b.Name, a.Name))
	})
	return all, nil
}

// labelsOf are those of a new revision. Helm takes "null" to drop a label of the one before.
func labelsOf(a addon.Addon, before Release) map[string]string {
	labels := map[string]string{}
	if before.Exists() {
		for key := range before.newest().labels {
			if strings.Contains(key, "pinion.io/") {
				labels[key] = "null"
			}
		}
	}
	maps.Copy(labels, map[string]string{names.AddonLabel: a.Name, variableLabel: a.Variable, stageLabel: string(a.Stage), digestLabel: a.Digest()})
	if a.TakeOver {
		labels[takenOverLabel] = "true"
	}
	for prefix, values := range map[string]map[string]string{versionPrefix: a.Versions, fixedPrefix: a.Fixed} {
		for variable, value := range values {
			labels[prefix+variable] = toLabel.Replace(Recorded(value))
		}
	}
	return labels
}

// mark sets a label of the newest revision, or with nil removes it.
func (r Release) mark(ctx context.Context, c *apiclient.Client, key string, value any) error {
	patch, _ := json.Marshal(addon.Map{"metadata": addon.Map{"labels": addon.Map{key: value}}}) // It holds only text.
	_, err := c.CoreV1().Secrets(r.Namespace).Patch(ctx, r.newest().secret, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// Retire returns the time from which no new pod needs the add-on, which is now if none is on record.
func (r Release) Retire(ctx context.Context, c *apiclient.Client) (time.Time, error) {
	if seconds, err := strconv.ParseInt(r.newest().labels[retiredLabel], 10, 64); err == nil {
		return time.Unix(seconds, 0), nil
	}
	now := time.Now()
	return now, c.Log.Do("retire the add-on "+r.Name, func() error { return r.mark(ctx, c, retiredLabel, strconv.FormatInt(now.Unix(), 10)) })
}

// FieldManager is Helm's own, so that the operator's helm meets no conflict.
const FieldManager = "helm"

// configure gives Helm Pinion's connection. Helm's own would keep a cache in the user's home.
func configure(c *apiclient.Client, namespace string) (*action.Configuration, error) {
	kube.ManagedFieldsManager = FieldManager
	config := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	return config, config.Init(connection{c.Config, namespace, memory.NewMemCacheClient(c.Discovery())}, namespace, "secret")
}

type connection struct {
	config    *rest.Config
	namespace string
	discovery discovery.CachedDiscoveryInterface
}

func (c connection) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c connection) ToRESTMapper() (meta.RESTMapper, error) {
	return restmapper.NewDeferredDiscoveryRESTMapper(c.discovery), nil
}

func (c connection) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: c.namespace}})
}
