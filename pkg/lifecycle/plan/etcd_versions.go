package plan

import (
	"k8s.io/apimachinery/pkg/util/version"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// etcdSteps has, by minor version, the first release whose members survive the step to the next.
var etcdSteps = map[uint]string{5: "3.5.26", 6: "3.6.11"}

// etcdNeedsFirst returns the release that the members must reach on their way to wanted, or "".
func etcdNeedsFirst(running, wanted *version.Version) string {
	if step := etcdSteps[running.Minor()]; step != "" && wanted.Minor() > running.Minor() && running.LessThan(version.MustParseGeneric(step)) {
		return step
	}
	return ""
}

// stackedEtcd returns the lowest tag among the control planes' images, and its version.
func (p *planner) stackedEtcd() (tag string, lowest *version.Version) {
	for _, name := range p.Run.Inventory.ControlPlanes {
		if have, err := version.ParseGeneric(p.Facts[name].EtcdTag); err == nil && (lowest == nil || have.LessThan(lowest)) {
			tag, lowest = p.Facts[name].EtcdTag, have
		}
	}
	return tag, lowest
}

// settleEtcdImage keeps a stacked etcd where it is, if the default would take it back or further than its members can go.
func (p *planner) settleEtcdImage() {
	s := p.settings()
	wanted, err := version.ParseGeneric(s.Catalog().Tag(catalog.Etcd))
	if err != nil || !p.does.SetsUp || p.does.TakesOver || p.Plan.Adopted || p.etcd != nil {
		return
	}
	if tag, running := p.stackedEtcd(); running != nil {
		step := etcdNeedsFirst(running, wanted)
		switch unset := s.EtcdImageTag == ""; {
		case unset && (step != "" || wanted.LessThan(running) || wanted.Minor() > running.Minor()+1):
			if step != "" && p.does.Upgrades {
				p.warn("etcd stays at %s, since it reaches %s only from %s or later. Upgrade once with such an etcd_image_tag, and again without", tag, wanted, step)
			}
			wanted = running
			p.adjust(func(s *settings.Host) { s.EtcdImageTag = tag })
		case step != "" && p.does.Upgrades:
			p.refuse(p.Plan.APIHost, "etcd_image_tag", "upgrade with the tag of "+step+" or a later patch first", "is %s, which etcd reaches only from %s or later, and it runs %s", s.EtcdImageTag, step, tag)
		}
	}
	if (p.does.Upgrades || p.Plan.First != "") && wanted.Minor() < 6 && catalog.Minor(s.KubeVersion) >= 36 {
		p.refuse(p.Plan.APIHost, "etcd_image_tag", "bring etcd to 3.6 first, through "+etcdSteps[5]+" or later", "kubeadm %s cannot start etcd %s", s.KubeVersion, wanted)
	}
}
