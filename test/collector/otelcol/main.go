// Command otelcol is the OpenTelemetry Collector with only the components that examples/otel-collector.yaml uses.
// It is a module of its own, so that the product does not depend on them.
package main

import (
	"context"
	"log"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configtelemetry"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/service/telemetry"
	"go.uber.org/zap"
)

func main() {
	settings := otelcol.CollectorSettings{BuildInfo: component.NewDefaultBuildInfo(), Factories: newFactories}
	settings.ConfigProviderSettings.ResolverSettings.ProviderFactories = []confmap.ProviderFactory{
		envprovider.NewFactory(), fileprovider.NewFactory(),
	}
	if err := otelcol.NewCommand(settings).Execute(); err != nil {
		log.Fatal(err)
	}
}

func newFactories() (otelcol.Factories, error) {
	// MakeFactoryMap fails only on a duplicate type.
	extensions, _ := otelcol.MakeFactoryMap(filestorage.NewFactory())
	receivers, _ := otelcol.MakeFactoryMap(filelogreceiver.NewFactory())
	exporters, _ := otelcol.MakeFactoryMap(otlphttpexporter.NewFactory())
	return otelcol.Factories{Extensions: extensions, Receivers: receivers, Exporters: exporters, Telemetry: newTelemetryFactory()}, nil
}

// newTelemetryFactory returns telemetry that only logs. The standard one would add over 200 packages to the build.
func newTelemetryFactory() telemetry.Factory {
	type config struct {
		Metrics struct {
			Level configtelemetry.Level `mapstructure:"level"`
		} `mapstructure:"metrics"`
	}
	newLogger := func(context.Context, telemetry.LoggerSettings, component.Config) (*zap.Logger, component.ShutdownFunc, error) {
		logger, err := zap.NewProduction()
		return logger, nil, err
	}
	return telemetry.NewFactory(func() component.Config { return &config{} }, telemetry.WithCreateLogger(newLogger))
}
