package catalog

// AddonImages holds the versions and repositories of the add-ons. An unset version is the installed one, until an upgrade
// moves it to the pinned one.
type AddonImages struct {
	CalicoVersion                  string `json:"calico_version,omitzero" when:"kube_network_plugin=calico" format:"version" doc:"The version of Calico."`
	CalicoNodeRepo                 string `json:"calico_node_image_repo,omitzero" when:"kube_network_plugin=calico" format:"registry" doc:"The whole repository of the image of calico-node."`
	CalicoCNIRepo                  string `json:"calico_cni_image_repo,omitzero" when:"kube_network_plugin=calico" format:"registry" doc:"The whole repository of the image of its CNI plugin."`
	CalicoPolicyRepo               string `json:"calico_policy_image_repo,omitzero" when:"kube_network_plugin=calico" format:"registry" doc:"The whole repository of the image of calico-kube-controllers."`
	CalicoTyphaRepo                string `json:"calico_typha_image_repo,omitzero" when:"kube_network_plugin=calico" format:"registry" doc:"The whole repository of the image of Typha."`
	CiliumVersion                  string `json:"cilium_version,omitzero" when:"kube_network_plugin=cilium" format:"version" doc:"The version of Cilium."`
	CiliumRepo                     string `json:"cilium_image_repo,omitzero" when:"kube_network_plugin=cilium" format:"registry" doc:"The whole repository of the image of its agent."`
	CiliumOperatorRepo             string `json:"cilium_operator_image_repo,omitzero" when:"kube_network_plugin=cilium" format:"registry" doc:"The whole repository of the image of its operator, less the ending -generic."`
	CiliumEnvoyRepo                string `json:"cilium_envoy_image_repo,omitzero" when:"kube_network_plugin=cilium" format:"registry" doc:"The whole repository of the image of its Envoy."`
	CiliumHubbleRelayRepo          string `json:"cilium_hubble_relay_image_repo,omitzero" when:"kube_network_plugin=cilium" format:"registry" doc:"The whole repository of the image of Hubble's relay."`
	CiliumHubbleUIRepo             string `json:"cilium_hubble_ui_image_repo,omitzero" when:"kube_network_plugin=cilium" format:"registry" doc:"The whole repository of the image of Hubble's UI."`
	CiliumHubbleUIBackendRepo      string `json:"cilium_hubble_ui_backend_image_repo,omitzero" when:"kube_network_plugin=cilium" format:"registry" doc:"The whole repository of the image of that UI's backend."`
	KubeNetworkPoliciesVersion     string `json:"kube_network_policies_version,omitzero" when:"enable_network_policy" format:"version" doc:"The version of kube-network-policies."`
	KubeVIPVersion                 string `json:"kube_vip_version,omitzero" when:"kube_vip_enabled" format:"version" doc:"The version of kube-vip, 1.0.3 or later. Unset, it is the pinned one."`
	KubeVIPRepo                    string `json:"kube_vip_image_repo,omitzero" when:"kube_vip_enabled" format:"registry" doc:"The whole repository of its image."`
	NodeLocalDNSVersion            string `json:"nodelocaldns_version,omitzero" when:"enable_nodelocaldns" format:"version" doc:"The version of node-local DNS."`
	NodeLocalDNSRepo               string `json:"nodelocaldns_image_repo,omitzero" when:"enable_nodelocaldns" format:"registry" doc:"The whole repository of the image of node-local DNS."`
	MetricsServerVersion           string `json:"metrics_server_version,omitzero" when:"metrics_server_enabled" format:"version" doc:"The version of metrics-server."`
	MetricsServerChartVersion      string `json:"metrics_server_chart_version,omitzero" when:"metrics_server_enabled" format:"version" doc:"The version of metrics-server's chart."`
	MetricsServerRepo              string `json:"metrics_server_image_repo,omitzero" when:"metrics_server_enabled" format:"registry" doc:"The whole repository of the image of metrics-server."`
	MetalLBVersion                 string `json:"metallb_version,omitzero" when:"metallb_enabled" format:"version" doc:"The version of MetalLB."`
	MetalLBControllerRepo          string `json:"metallb_controller_image_repo,omitzero" when:"metallb_enabled" format:"registry" doc:"The whole repository of the image of its controller."`
	MetalLBSpeakerRepo             string `json:"metallb_speaker_image_repo,omitzero" when:"metallb_enabled" format:"registry" doc:"The whole repository of the image of its speaker."`
	CertManagerVersion             string `json:"cert_manager_version,omitzero" when:"cert_manager_enabled" format:"version" doc:"The version of cert-manager."`
	CertManagerControllerRepo      string `json:"cert_manager_controller_image_repo,omitzero" when:"cert_manager_enabled" format:"registry" doc:"The whole repository of the image of its controller."`
	CertManagerWebhookRepo         string `json:"cert_manager_webhook_image_repo,omitzero" when:"cert_manager_enabled" format:"registry" doc:"The whole repository of the image of its webhook."`
	CertManagerCainjectorRepo      string `json:"cert_manager_cainjector_image_repo,omitzero" when:"cert_manager_enabled" format:"registry" doc:"The whole repository of the image of its CA injector."`
	LocalPathProvisionerVersion    string `json:"local_path_provisioner_version,omitzero" when:"local_path_provisioner_enabled" format:"version" doc:"The version of the local-path provisioner."`
	LocalPathProvisionerRepo       string `json:"local_path_provisioner_image_repo,omitzero" when:"local_path_provisioner_enabled" format:"registry" doc:"The whole repository of the image of that provisioner."`
	LocalPathProvisionerHelperRepo string `json:"local_path_provisioner_helper_image_repo,omitzero" when:"local_path_provisioner_enabled" format:"registry" doc:"The whole repository of the image of the pods that make and delete its volumes."`
	LocalPathHelperTag             string `json:"local_path_provisioner_helper_image_tag,omitzero" when:"local_path_provisioner_enabled" format:"tag" doc:"That image's tag. Unset, it is 1.37."`
}
